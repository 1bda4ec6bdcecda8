// One connection to the real control socket. The first part is the reload's message, and the others are sent in turn.
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/control.h"
#include "proto/support/escape.h"
#include "server/admin/control.h"
#include "tests/fuzz/harness.h"

// Bits of the mode.
enum {
    RELOAD_IS_REFUSED = 1,
    RELOAD_FAILS = 2,
    CALLER_LEAVES = 4,
};

static uv_loop_t loop;
static struct control control;
static struct sockaddr_un address = {.sun_family = AF_UNIX};

static struct run {
    uint8_t mode;
    char *message;
    unsigned reloads;
} run;

static uint64_t ask_reload(void *context, struct failure *failure)
{
    (void)context;
    run.reloads++;
    return run.mode & RELOAD_IS_REFUSED ? FAILED(failure, "%s", run.message) : 1;
}

// A connection takes a turn to be accepted, one to be read and one to be freed.
static void turn_loop(void)
{
    for (int turn = 0; turn < 3; turn++)
        uv_run(&loop, UV_RUN_NOWAIT);
}

static void check_answer(int caller, bool ok)
{
    char line[2 * CONTROL_LINE_BYTES] = "";
    ssize_t size = recv(caller, line, sizeof line - 1, MSG_DONTWAIT);
    REQUIRE(size > 0 && size < CONTROL_LINE_BYTES && line[size - 1] == '\n' && text_is_utf8(line));
    for (ssize_t i = 0; i < size - 1; i++)
        REQUIRE((unsigned char)line[i] >= ' ');
    REQUIRE(strstr(line, ok ? CONTROL_OK : CONTROL_FAILED) == line);
}

// Gives how many bytes there were, and in `start` the first of them. The daemon may close before it has read all.
static size_t send_parts(int caller, const struct fuzz_input *input, char start[sizeof CONTROL_RELOAD])
{
    size_t length = 0;
    for (const ProtobufCBinaryData *part = input->parts + 1; part < input->parts + FUZZ_MAX_PARTS; part++) {
        for (size_t i = 0; i < part->len && length + i < strlen(CONTROL_RELOAD); i++)
            start[length + i] = (char)part->data[i];
        length += part->len;
        if (send(caller, part->data, part->len, MSG_NOSIGNAL | MSG_DONTWAIT) > 0)
            turn_loop();
    }
    return length;
}

void fuzz_run(const struct fuzz_input *input)
{
    run = (struct run){input->mode, strndup((const char *)input->parts[0].data, input->parts[0].len), 0};
    int caller = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(run.message && connect(caller, (struct sockaddr *)&address, sizeof address) == 0);
    char start[sizeof CONTROL_RELOAD] = "";
    size_t length = send_parts(caller, input, start);
    shutdown(caller, input->mode & CALLER_LEAVES ? SHUT_RDWR : SHUT_WR);
    turn_loop();

    bool starts_right = strcmp(start, CONTROL_RELOAD) == 0;
    REQUIRE(run.reloads <= starts_right && (run.reloads == 1 || !starts_right || length > strlen(CONTROL_RELOAD)));
    control_answer(&control, 1, !(input->mode & RELOAD_FAILS), run.message);
    turn_loop();
    REQUIRE(LIST_EMPTY(&control.callers));
    if (!(input->mode & CALLER_LEAVES))
        check_answer(caller, run.reloads == 1 && !(input->mode & (RELOAD_IS_REFUSED | RELOAD_FAILS)));
    close(caller);
    free(run.message);
}

void fuzz_prepare(void)
{
    struct failure failure;
    signal(SIGPIPE, SIG_IGN); // as in gbtsd
    control.ask_reload = ask_reload;
    fuzz_path("control.lock"); // so that it is removed at the end
    REQUIRE(uv_loop_init(&loop) == 0 && control_open(&control, &loop, fuzz_path("control"), &failure));
    snprintf(address.sun_path, sizeof address.sun_path, "%s", control.path);
    for (int mode = 0; mode <= CALLER_LEAVES; mode++) {
        fuzz_seed((struct fuzz_input){mode, {fuzz_text("Z\xfcrich\n: no such file"), fuzz_text(CONTROL_RELOAD)}});
        fuzz_seed((struct fuzz_input){mode, {fuzz_text("done"), fuzz_text("rel"), fuzz_text("oad\n")}});
        fuzz_seed((struct fuzz_input){mode, {fuzz_text(""), fuzz_text("status\n")}});
    }
}
