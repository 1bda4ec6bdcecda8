#include "server/admin/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "server/admin/metrics.h"
#include "server/config/address.h"
#include "server/config/descriptors.h"
#include "server/core/log.h"

enum {
    IDLE_SECONDS = 10,
    TURNS_AT_ONCE = 4,
};

struct http_peer {
    TAILQ_ENTRY(http_peer) link;
    int socket;
    bool listed;
};

static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type, const char *text)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    bool queued = MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type) == MHD_YES &&
                  MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD") == MHD_YES &&
                  MHD_queue_response(connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued ? MHD_YES : MHD_NO;
}

static enum MHD_Result respond_plainly(struct MHD_Connection *connection, unsigned status, const char *text)
{
    return respond(connection, status, "text/plain; charset=utf-8", text);
}

static enum MHD_Result respond_with_metrics(struct MHD_Connection *connection, const struct status *status)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return MHD_NO;
    metrics_write(stream, status);
    bool failed = ferror(stream);
    enum MHD_Result result = MHD_NO;
    if (fclose(stream) == 0 && !failed)
        result = respond(connection, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text);
    free(text);
    return result;
}

// NOLINTBEGIN(readability-non-const-parameter): the signature is libmicrohttpd's.
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *upload, size_t *upload_size, void **state)
// NOLINTEND(readability-non-const-parameter)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    const struct http *http = data;
    struct status status = http->get_status(http->context);
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return respond_plainly(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served\n");
    if (strcmp(path, "/metrics") == 0)
        return respond_with_metrics(connection, &status);
    bool asks_ready = strcmp(path, "/readyz") == 0;
    if (!asks_ready && strcmp(path, "/healthz") != 0)
        return respond_plainly(connection, MHD_HTTP_NOT_FOUND, "there are /metrics, /healthz and /readyz\n");
    if (status.device_failed)
        return respond_plainly(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "the device has failed\n");
    if (asks_ready && !status.ready)
        return respond_plainly(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "shutting down\n");
    return respond_plainly(connection, MHD_HTTP_OK, "ok\n");
}

static void unlist(struct http *http, struct http_peer *peer)
{
    TAILQ_REMOVE(&http->peers, peer, link);
    peer->listed = false;
    http->peer_count--;
}

// At its limit libmicrohttpd stops accepting, so idle connections could keep a probe out. The oldest goes instead.
static void add_peer(struct http *http, struct http_peer *peer, int socket)
{
    *peer = (struct http_peer){.socket = socket, .listed = true};
    TAILQ_INSERT_TAIL(&http->peers, peer, link);
    unsigned most = descriptors_for_admin();
    if (++http->peer_count <= most)
        return;
    struct http_peer *oldest = TAILQ_FIRST(&http->peers);
    log_dropped(address_of_peer(oldest->socket).text, "HTTP keeps at most %u open", most);
    shutdown(oldest->socket, SHUT_RDWR);
    unlist(http, oldest);
}

static void on_connection(void *data, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode change)
{
    struct http *http = data;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = malloc(sizeof(struct http_peer));
        if (*state)
            add_peer(http, *state, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
        return;
    }
    struct http_peer *peer = *state;
    if (peer && peer->listed)
        unlist(http, peer);
    free(peer);
    http->has_closed_one = true;
}

void http_serve(struct http *http)
{
    // Two kinds of work do not make the descriptor readable: what a time-out of 0 announces, and accepting again once a
    // connection has closed.
    for (int turn = 0; http->daemon && turn < TURNS_AT_ONCE; turn++) {
        MHD_UNSIGNED_LONG_LONG timeout;
        http->has_closed_one = false;
        if (MHD_run(http->daemon) != MHD_YES ||
            !(http->has_closed_one || (MHD_get_timeout(http->daemon, &timeout) == MHD_YES && timeout == 0)))
            return;
    }
}

static void on_readable(uv_poll_t *watch, int status, int events)
{
    (void)status, (void)events;
    http_serve(watch->data);
}

bool http_open(struct http *http, uv_loop_t *loop, const char *name, struct failure *failure)
{
    struct sockaddr_storage address;
    if (!name)
        return true;
    if (!address_parse(name, &address, failure))
        return false;
    TAILQ_INIT(&http->peers);
    unsigned flags = MHD_USE_EPOLL | (address.ss_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    http->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, on_request, http, MHD_OPTION_SOCK_ADDR, &address,
                         MHD_OPTION_CONNECTION_LIMIT, descriptors_for_admin() + 1, MHD_OPTION_NOTIFY_CONNECTION,
                         on_connection, http, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!http->daemon)
        return FAILED(failure, "cannot serve HTTP on %s: %s", name, strerror(errno));
    int descriptor = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    http->watch.data = http;
    int error = uv_poll_init(loop, &http->watch, descriptor);
    error = error ? error : uv_poll_start(&http->watch, UV_READABLE, on_readable);
    if (error)
        return FAILED(failure, "cannot serve HTTP on %s: %s", name, uv_strerror(error));
    log_always(LOG_INFO, "metrics and health on http://%.*s:%u", (int)(strrchr(name, ':') - name), name,
               MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return true;
}

void http_close(struct http *http)
{
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    http->daemon = NULL;
}
