// ZeroMQ's threads and libuv's loop both sleep in epoll_wait, and neither can be told to spin first. So the daemon
// defines that call. As in malloc_hook.c, ThreadSanitizer must see the library as the caller of all that it intercepts.
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "server/core/awake.h"

const char gbts_wait_hook = 0; // by which the linker is told to take this file

// It takes no event away.
static bool has_event(void *epoll)
{
    return syscall(SYS_ppoll, epoll, 1, &(struct timespec){0}, NULL, 0) != 0;
}

// Returns the time that is left. Inlined, its variables would prevent the tail call.
__attribute__((noinline)) static int spin(int epoll, int timeout_ms)
{
    awake_spin(has_event, &(struct pollfd){.fd = epoll, .events = POLLIN}, &timeout_ms);
    return timeout_ms;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
int epoll_wait(int epoll, struct epoll_event *events, int most, int timeout_ms)
{
    return epoll_pwait(epoll, events, most, spin(epoll, timeout_ms), NULL);
}
