#include "tests/service/client/tcp_proxy.h"

#include <arpa/inet.h>
#include <check.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    ENDS = 64, // end i and end i ^ 1 are one connection
    TURN_MS = 2,
    CHUNK_BYTES = 16384,
};

struct tcp_proxy {
    struct pollfd ends[ENDS + 1]; // the last is the listener
    char endpoint[32];
    _Atomic(const char *) target;
    atomic_bool is_cut, must_reset, must_stop;
    atomic_uint connections;
    pthread_t thread;
};

static void hang_up(struct tcp_proxy *proxy, int end)
{
    for (int i = end & ~1; i <= (end | 1); i++) {
        if (proxy->ends[i].fd >= 0)
            close(proxy->ends[i].fd);
        proxy->ends[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    }
}

static void take_connection(struct tcp_proxy *proxy)
{
    int end = 0;
    while (end < ENDS && proxy->ends[end].fd >= 0)
        end += 2;
    if (end == ENDS)
        return;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", proxy->target + strlen("ipc://"));
    int front = proxy->ends[end].fd = accept4(proxy->ends[ENDS].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    int back = proxy->ends[end + 1].fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    proxy->connections++;
    if (setsockopt(front, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        connect(back, (struct sockaddr *)&address, sizeof address) != 0)
        hang_up(proxy, end);
}

// Takes only as much as the other end has accepted, so that it needs no buffer and never blocks.
static void carry(struct tcp_proxy *proxy, int end)
{
    char chunk[CHUNK_BYTES];
    int from = proxy->ends[end].fd, to = proxy->ends[end ^ 1].fd;
    ssize_t size = recv(from, chunk, sizeof chunk, MSG_PEEK);
    if (size > 0)
        size = send(to, chunk, (size_t)size, MSG_NOSIGNAL);
    if (size > 0)
        size = recv(from, chunk, (size_t)size, 0);
    if (size < 0 && errno == EAGAIN)
        poll(NULL, 0, 1);
    else if (size <= 0)
        hang_up(proxy, end);
}

static void hang_up_all(struct tcp_proxy *proxy)
{
    for (int end = 0; end < ENDS; end += 2)
        hang_up(proxy, end);
}

static void *run(void *argument)
{
    struct tcp_proxy *proxy = argument;
    while (!proxy->must_stop) {
        if (atomic_exchange(&proxy->must_reset, false))
            hang_up_all(proxy);
        if (poll(proxy->ends, proxy->is_cut ? 0 : ENDS + 1, TURN_MS) <= 0)
            continue;
        for (int end = 0; end < ENDS; end++)
            if (proxy->ends[end].revents)
                carry(proxy, end);
        if (proxy->ends[ENDS].revents)
            take_connection(proxy);
    }
    hang_up_all(proxy);
    return NULL;
}

int tcp_listen_on_any_port(int socket_flags, char *endpoint, size_t size)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | socket_flags, 0);
    ck_assert_int_ge(listener, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    ck_assert_int_eq(listen(listener, ENDS), 0);
    ck_assert_int_eq(getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    snprintf(endpoint, size, "tcp://127.0.0.1:%d", ntohs(address.sin_port));
    return listener;
}

struct tcp_proxy *tcp_proxy_start(const char *daemon_endpoint)
{
    struct tcp_proxy *proxy = calloc(1, sizeof *proxy);
    ck_assert_ptr_nonnull(proxy);
    proxy->target = daemon_endpoint;
    for (int end = 0; end <= ENDS; end++)
        proxy->ends[end] = (struct pollfd){.fd = -1, .events = POLLIN};
    proxy->ends[ENDS].fd = tcp_listen_on_any_port(SOCK_NONBLOCK, proxy->endpoint, sizeof proxy->endpoint);
    ck_assert_int_eq(pthread_create(&proxy->thread, NULL, run, proxy), 0);
    return proxy;
}

const char *tcp_proxy_endpoint(const struct tcp_proxy *proxy)
{
    return proxy->endpoint;
}

void tcp_proxy_cut(struct tcp_proxy *proxy, bool is_cut)
{
    proxy->is_cut = is_cut;
}

void tcp_proxy_reset(struct tcp_proxy *proxy)
{
    proxy->must_reset = true;
}

void tcp_proxy_route(struct tcp_proxy *proxy, const char *daemon_endpoint)
{
    proxy->target = daemon_endpoint;
}

unsigned tcp_proxy_connections(const struct tcp_proxy *proxy)
{
    return proxy->connections;
}

void tcp_proxy_stop(struct tcp_proxy *proxy)
{
    proxy->must_stop = true;
    ck_assert_int_eq(pthread_join(proxy->thread, NULL), 0);
    close(proxy->ends[ENDS].fd);
    free(proxy);
}
