// One connection to the real HTTP server. The first part is the device's name, and the others are sent in turn.
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proto/support/count_of.h"
#include "proto/support/escape.h"
#include "server/admin/http.h"
#include "tests/fuzz/harness.h"

// Bits of the mode.
enum {
    DRAINING = 1,
    DEVICE_FAILED = 2,
    PEER_LEAVES = 4,
    ONLY_A_PATH = 8, // the second part is a path, which is put into a good request
};

enum {
    MAX_PATH_BYTES = 1024,
    MAX_TURNS = 1000,
};

static uv_loop_t loop;
static struct http http;
static struct counters counters;
static struct loaded_detector detector;
static struct status status = {.detector = &detector, .counters = &counters};
static char answer[1 << 16];
static size_t answer_size;

static struct status get_status(void *context)
{
    (void)context;
    return status;
}

// What does not fit is read all the same, since the server would wait for room.
static void serve(int peer)
{
    http_serve(&http);
    char rest[4096];
    ssize_t size = recv(peer, answer + answer_size, sizeof answer - 1 - answer_size, MSG_DONTWAIT);
    answer_size += size > 0 ? (size_t)size : 0;
    answer[answer_size] = '\0';
    while (answer_size == sizeof answer - 1 && recv(peer, rest, sizeof rest, MSG_DONTWAIT) > 0)
        continue;
}

// Every byte is percent-encoded, so that the server must arrive at just this path.
static void send_path(int peer, const char *path)
{
    char request[3 * MAX_PATH_BYTES + 32], *end = stpcpy(request, "GET /");
    for (; *path; path++)
        end += snprintf(end, sizeof "%00", "%%%02x", (unsigned char)*path);
    end = stpcpy(end, " HTTP/1.0\r\n\r\n");
    REQUIRE(write(peer, request, (size_t)(end - request)) == end - request);
}

// Gives what follows a label's value, whose opening quote has been passed.
static const char *skip_quoted(const char *text)
{
    for (; *text != '"'; text++) {
        REQUIRE(*text && *text != '\n' && (*text != '\\' || strchr("\\\"n", text[1])));
        text += *text == '\\';
    }
    return text + 1;
}

// Each line is a comment, or NAME{LABEL="VALUE",...} NUMBER. Of this status, only the calibration is unknown.
static void check_metrics(const char *text)
{
    static const char name[] = "abcdefghijklmnopqrstuvwxyz_", unknown[] = "gbts_calibrated_seeds_per_node NaN\n";
    REQUIRE(text_is_utf8(text) && strstr(text, "\ngbts_info{"));
    for (; *text; text = strchr(text, '\n') + 1) {
        REQUIRE(strchr(text, '\n'));
        if (*text == '#' || strncmp(text, unknown, strlen(unknown)) == 0)
            continue;
        text += strspn(text, name);
        while (*text == '{' || *text == ',') {
            text += 1 + strspn(text + 1, name);
            REQUIRE(text[0] == '=' && text[1] == '"');
            text = skip_quoted(text + 2);
        }
        text += *text == '}';
        char *end;
        REQUIRE(*text == ' ' && strtod(text, &end) >= 0 && end > text && *end == '\n');
    }
}

static void check_answer_to_path(const char *path)
{
    bool asks_ready = strcmp(path, "readyz") == 0, asks_metrics = strcmp(path, "metrics") == 0;
    long wanted = asks_metrics ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND;
    if (asks_ready || strcmp(path, "healthz") == 0)
        wanted = status.device_failed || (asks_ready && !status.ready) ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK;
    const char *body = strstr(answer, "\r\n\r\n");
    REQUIRE(body && strtol(answer + strlen("HTTP/1.x"), NULL, 10) == wanted);
    if (asks_metrics)
        check_metrics(body + strlen("\r\n\r\n"));
}

static char *copy_text(ProtobufCBinaryData part, size_t most)
{
    char *text = strndup((const char *)part.data, part.len < most ? part.len : most);
    REQUIRE(text);
    return text;
}

void fuzz_run(const struct fuzz_input *input)
{
    char *device = copy_text(input->parts[0], MAX_PATH_BYTES), *path = copy_text(input->parts[1], MAX_PATH_BYTES);
    snprintf(status.engine.device, sizeof status.engine.device, "%s", device);
    status.ready = !(input->mode & DRAINING);
    status.device_failed = input->mode & DEVICE_FAILED;
    answer_size = 0;
    int ends[2];
    struct sockaddr address = {.sa_family = AF_UNIX};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
            MHD_add_connection(http.daemon, ends[1], &address, sizeof address) == MHD_YES);
    int peer = ends[0];
    if (input->mode & ONLY_A_PATH)
        send_path(peer, path);
    // The server may close before it has read all.
    for (size_t i = 1; i < FUZZ_MAX_PARTS; i++) {
        if (!(input->mode & ONLY_A_PATH))
            send(peer, input->parts[i].data, input->parts[i].len, MSG_NOSIGNAL | MSG_DONTWAIT);
        serve(peer);
    }
    shutdown(peer, input->mode & PEER_LEAVES ? SHUT_RDWR : SHUT_WR);
    for (int turn = 0; http.peer_count > 0; turn++) {
        REQUIRE(turn < MAX_TURNS);
        serve(peer);
    }
    REQUIRE(answer_size == 0 || strstr(answer, "HTTP/1.") == answer);
    if (input->mode & ONLY_A_PATH)
        check_answer_to_path(path);
    close(peer);
    free(device);
    free(path);
}

void fuzz_prepare(void)
{
    static const char *const paths[] = {"metrics", "healthz", "readyz", "reload"};
    static const char *const requests[] = {
        "GET /metrics?name=a%20b HTTP/1.1\r\nHost: a\r\nCookie: a=\"b\"; c\r\n\r\nGET /readyz HTTP/1.1\r\n\r\n",
        "HEAD /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
        "POST /metrics HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\nabc",
        "GET /readyz HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n",
    };
    struct failure failure;
    counters_init(&counters);
    http.get_status = get_status;
    REQUIRE(uv_loop_init(&loop) == 0 && http_open(&http, &loop, "127.0.0.1:*", &failure));
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        fuzz_seed((struct fuzz_input){ONLY_A_PATH, {fuzz_text("a \"card\\\" \xae\n"), fuzz_text(paths[i])}});
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        fuzz_seed((struct fuzz_input){0, {fuzz_text("card"), fuzz_copy(requests[i], 9), fuzz_text(requests[i] + 9)}});
}
