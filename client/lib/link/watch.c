#include "client/lib/link/watch.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

static void close_descriptors(const struct watch *watch)
{
    if (watch->epoll >= 0)
        close(watch->epoll);
    if (watch->wake_fd >= 0)
        close(watch->wake_fd);
}

int watch_open(struct watch *watch, size_t descriptors)
{
    *watch = (struct watch){epoll_create1(EPOLL_CLOEXEC), eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), (int)descriptors + 1,
                            NULL};
    if (watch->epoll >= 0 && watch->wake_fd >= 0 && watch_add(watch, watch->wake_fd, NULL))
        watch->events = calloc(descriptors + 1, sizeof *watch->events);
    if (watch->events)
        return 0;
    int error = errno;
    close_descriptors(watch);
    return error;
}

void watch_close(struct watch *watch)
{
    if (watch->events)
        close_descriptors(watch);
    free(watch->events);
    watch->events = NULL;
}

// Of the watches that have the descriptor, Linux wakes only the first in which a thread sleeps.
bool watch_add(const struct watch *watch, int descriptor, bool *flag)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLEXCLUSIVE, .data.ptr = flag};
    return epoll_ctl(watch->epoll, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

void watch_remove(const struct watch *watch, int descriptor)
{
    epoll_ctl(watch->epoll, EPOLL_CTL_DEL, descriptor, NULL);
}

void watch_sleep(const struct watch *watch, pthread_mutex_t *lock, int64_t timeout_ms)
{
    pthread_mutex_unlock(lock);
    int count = epoll_wait(watch->epoll, watch->events, watch->capacity, (int)MAX(MIN(timeout_ms, INT_MAX), 0));
    pthread_mutex_lock(lock);
    for (int i = 0; i < count; i++) {
        bool *flag = watch->events[i].data.ptr;
        eventfd_t wakes;
        if (flag)
            *flag = true;
        else
            eventfd_read(watch->wake_fd, &wakes);
    }
}

void watch_wake(const struct watch *watch)
{
    if (watch->events)
        eventfd_write(watch->wake_fd, 1);
}
