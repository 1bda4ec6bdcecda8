// Sleeping until a connection has news. The client's thread always does, and one caller that awaits a reply may too. A
// reply then wakes that caller alone, which saves handing it from one thread to the other.
#ifndef GBTS_CLIENT_LIB_LINK_WATCH_H
#define GBTS_CLIENT_LIB_LINK_WATCH_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/epoll.h>

// In the order in which a reply tries to wake them.
enum watcher {
    WATCHER_CALLER,
    WATCHER_THREAD,
    WATCHERS,
};

struct watch {
    int epoll, wake_fd;
    int capacity;
    struct epoll_event *events; // NULL while it is closed
};

// For that many descriptors. Returns 0 or an errno value.
int watch_open(struct watch *watch, size_t descriptors);
void watch_close(struct watch *watch);

// News at the descriptor sets the flag, which must last as long as the watch. That can still happen once after removal.
bool watch_add(const struct watch *watch, int descriptor, bool *flag);
void watch_remove(const struct watch *watch, int descriptor);

// Lets go of the lock meanwhile. One thread at a time.
void watch_sleep(const struct watch *watch, pthread_mutex_t *lock, int64_t timeout_ms);
// Ends the sleep, or else the next. Does nothing to a watch that is closed.
void watch_wake(const struct watch *watch);

#endif
