#include "server/admin/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>

#include "server/admin/metrics.h"
#include "server/config/address.h"
#include "server/core/log.h"

enum {
    MAX_CONNECTIONS = 512,
    IDLE_SECONDS = 10,
    TURNS_AT_ONCE = 4,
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

void http_serve(struct http *http)
{
    // A time-out of 0 means that work is left, of which the descriptor will not tell.
    MHD_UNSIGNED_LONG_LONG timeout = 0;
    for (int turn = 0; http->daemon && timeout == 0 && turn < TURNS_AT_ONCE; turn++)
        if (MHD_run(http->daemon) != MHD_YES || MHD_get_timeout(http->daemon, &timeout) != MHD_YES)
            return;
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
    unsigned flags = MHD_USE_EPOLL | (address.ss_family == AF_INET6 ? MHD_USE_IPv6 : 0);
    http->daemon = MHD_start_daemon(flags, 0, NULL, NULL, on_request, http, MHD_OPTION_SOCK_ADDR, &address,
                                    MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                                    MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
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
