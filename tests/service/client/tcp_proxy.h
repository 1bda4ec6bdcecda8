// A TCP relay that stands for the network, or for a load balancer, before a daemon that listens on an ipc endpoint.
#ifndef GBTS_TESTS_SERVICE_CLIENT_TCP_PROXY_H
#define GBTS_TESTS_SERVICE_CLIENT_TCP_PROXY_H

#include <stdbool.h>
#include <stddef.h>

// On the loopback. Returns the descriptor, and fills in its endpoint.
int tcp_listen_on_any_port(int socket_flags, char *endpoint, size_t size);

struct tcp_proxy;

struct tcp_proxy *tcp_proxy_start(const char *daemon_endpoint);
const char *tcp_proxy_endpoint(const struct tcp_proxy *proxy);
// While it is cut no byte passes, and neither end is told. What was held up arrives late.
void tcp_proxy_cut(struct tcp_proxy *proxy, bool is_cut);
// Closes the connections that it carries, wherever they are in a message.
void tcp_proxy_reset(struct tcp_proxy *proxy);
// New connections go there. The text must last.
void tcp_proxy_route(struct tcp_proxy *proxy, const char *daemon_endpoint);
// How many connections it has accepted.
unsigned tcp_proxy_connections(const struct tcp_proxy *proxy);
void tcp_proxy_stop(struct tcp_proxy *proxy);

#endif
