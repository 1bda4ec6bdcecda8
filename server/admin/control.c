#include "server/admin/control.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/control.h"
#include "proto/support/escape.h"
#include "server/config/address.h"
#include "server/config/descriptors.h"
#include "server/core/log.h"

enum {
    BACKLOG = 16,
    COMMAND_BYTES = 64,
};

struct caller {
    LIST_ENTRY(caller) link;
    struct control *control;
    uv_pipe_t connection;
    char command[COMMAND_BYTES];
    size_t length;
    uint64_t reload; // the one that it waits for, or 0
};

static void free_caller(uv_handle_t *handle)
{
    free(handle->data);
}

static void close_caller(struct caller *caller)
{
    LIST_REMOVE(caller, link);
    uv_close((uv_handle_t *)&caller->connection, free_caller);
}

// The line fits in an empty socket buffer, so only a caller that has gone can miss it.
static void answer(struct caller *caller, bool ok, const char *text)
{
    char escaped[CONTROL_LINE_BYTES - sizeof CONTROL_FAILED - 1], line[CONTROL_LINE_BYTES];
    escape_controls(text, escaped, sizeof escaped);
    int length = snprintf(line, sizeof line, "%s%s\n", ok ? CONTROL_OK : CONTROL_FAILED, escaped);
    uv_buf_t buffer = uv_buf_init(line, (unsigned)length);
    if (uv_try_write((uv_stream_t *)&caller->connection, &buffer, 1) != length)
        log_line(LOG_DEBUG, "the operator left before the answer");
    close_caller(caller);
}

void control_answer(struct control *control, uint64_t reload, bool ok, const char *text)
{
    for (struct caller *caller = LIST_FIRST(&control->callers), *next; caller; caller = next) {
        next = LIST_NEXT(caller, link);
        if (caller->reload == reload)
            answer(caller, ok, text);
    }
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct caller *caller = handle->data;
    *buffer = uv_buf_init(caller->command + caller->length, (unsigned)(COMMAND_BYTES - 1 - caller->length));
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    (void)buffer;
    struct caller *caller = stream->data;
    caller->length += size > 0 ? (size_t)size : 0;
    if (size >= 0 && !strchr(caller->command, '\n'))
        return;
    uv_read_stop(stream);
    struct failure failure = {"the only command is reload"};
    if (strcmp(caller->command, CONTROL_RELOAD) == 0)
        caller->reload = caller->control->ask_reload(caller->control->context, &failure);
    if (caller->reload == 0)
        answer(caller, false, failure.message);
}

// The oldest that has not yet sent its command goes, so that idle connections cannot keep an operator out.
static void drop_surplus(struct control *control)
{
    struct caller *oldest = NULL;
    unsigned count = 0, most = descriptors_for_admin();
    for (struct caller *caller = LIST_FIRST(&control->callers); caller; caller = LIST_NEXT(caller, link), count++)
        oldest = caller->reload == 0 ? caller : oldest;
    uv_os_fd_t socket;
    if (count <= most || !oldest || uv_fileno((uv_handle_t *)&oldest->connection, &socket) != 0)
        return;
    log_dropped(address_of_peer(socket).text, "the control socket keeps at most %u open", most);
    answer(oldest, false, "the control socket has too many connections");
}

static void on_connection(uv_stream_t *socket, int status)
{
    struct control *control = socket->data;
    struct caller *caller = status == 0 ? calloc(1, sizeof *caller) : NULL;
    if (!caller || uv_pipe_init(socket->loop, &caller->connection, 0) != 0) {
        log_limited(LOG_ERROR, "cannot take a connection on %s", control->path);
        free(caller);
        return;
    }
    caller->control = control;
    caller->connection.data = caller;
    LIST_INSERT_HEAD(&control->callers, caller, link);
    uv_stream_t *stream = (uv_stream_t *)&caller->connection;
    if (uv_accept(socket, stream) != 0 || uv_read_start(stream, on_allocate, on_read) != 0)
        close_caller(caller);
    drop_surplus(control);
}

static bool listen_at(struct control *control, uv_loop_t *loop, const char *path, struct failure *failure)
{
    if (!socket_path_claim(path, &control->lock_file, failure))
        return false;
    control->socket.data = control;
    control->path = path;
    unlink(path); // left by a daemon that was killed. If this fails, so does binding
    int error = uv_pipe_init(loop, &control->socket, 0);
    error = error ? error : uv_pipe_bind(&control->socket, path);
    // Nobody can connect before it listens.
    if (!error && chmod(path, S_IRUSR | S_IWUSR) != 0)
        error = uv_translate_sys_error(errno);
    error = error ? error : uv_listen((uv_stream_t *)&control->socket, BACKLOG, on_connection);
    return !error || FAILED(failure, "%s", uv_strerror(error));
}

bool control_open(struct control *control, uv_loop_t *loop, const char *path, struct failure *failure)
{
    return !path || listen_at(control, loop, path, failure) ||
           FAILED_IN(failure, "cannot make the control socket %s", path);
}

void control_close(struct control *control)
{
    if (!control->path)
        return;
    while (!LIST_EMPTY(&control->callers))
        answer(LIST_FIRST(&control->callers), false, "the daemon has stopped");
    // libuv removes the socket's file, which must happen while the lock is held.
    if (control->socket.loop)
        uv_close((uv_handle_t *)&control->socket, NULL);
    close(control->lock_file);
    control->path = NULL;
}
