#include "tests/support/daemon.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/program.h"
#include "tests/support/runner.h"

enum {
    POLL_MICROSECONDS = 2000
};

struct test_daemon {
    pid_t pid;
    bool ended;
    int status;
    int log_file;
    char *log;
    char *endpoint, *http;
    char *answer;
};

struct test_daemon *test_daemon_spawn_program(const char *name, const char *const *arguments)
{
    struct test_daemon *daemon = calloc(1, sizeof *daemon);
    ck_assert_ptr_nonnull(daemon);
    daemon->log_file = program_output_create();
    daemon->pid = program_start(name, arguments, daemon->log_file, daemon->log_file);
    return daemon;
}

struct test_daemon *test_daemon_spawn(const char *const *arguments)
{
    return test_daemon_spawn_program("gbtsd", arguments);
}

const char *test_daemon_backend(void)
{
    const char *backend = getenv("GBTS_TEST_BACKEND");
    return backend && *backend ? backend : "cpu";
}

static bool names_endpoint(const char *const *arguments)
{
    for (; arguments && *arguments; arguments++)
        if (strcmp(*arguments, "--listen") == 0)
            return true;
    return false;
}

struct test_daemon *test_daemon_start_program(const char *name, const char *geometry_path, const char *const *arguments)
{
    const char *list[PROGRAM_MAX_ARGUMENTS] = {0};
    size_t count = program_add_arguments(
        list, 0,
        DAEMON_ARGUMENTS("--geometry", geometry_path, "--backend", test_daemon_backend(), "--slots", "2",
                         "--cpu-threads", "2", "--arena-mb", "256", "--input-mb", "32", "--output-mb", "32"));
    if (!names_endpoint(arguments))
        count = program_add_arguments(list, count, DAEMON_ARGUMENTS("--listen", "tcp://127.0.0.1:*"));
    program_add_arguments(list, count, arguments);
    struct test_daemon *daemon = test_daemon_spawn_program(name, list);
    test_daemon_endpoint(daemon);
    return daemon;
}

struct test_daemon *test_daemon_start(const char *geometry_path, const char *const *arguments)
{
    return test_daemon_start_program("gbtsd", geometry_path, arguments);
}

const char *test_daemon_log(struct test_daemon *daemon)
{
    return program_output_read(daemon->log_file, &daemon->log);
}

static bool has_ended(struct test_daemon *daemon, int wait_flags)
{
    daemon->ended = daemon->ended || program_has_ended(daemon->pid, wait_flags, &daemon->status);
    return daemon->ended;
}

void test_daemon_wait_for_log(struct test_daemon *daemon, const char *text)
{
    for (;;) {
        // Asked first, so that the log that is read next is complete if the answer is yes.
        bool ended = has_ended(daemon, WNOHANG);
        const char *found = strstr(test_daemon_log(daemon), text);
        if (found && strchr(found, '\n'))
            return;
        ck_assert_msg(!ended, "gbtsd ended with status %d and never said \"%s\":\n%.*s", daemon->status, text,
                      PROGRAM_QUOTED_BYTES, daemon->log);
        usleep(POLL_MICROSECONDS);
    }
}

// The rest of the first line that has this text. It is looked for once, and then kept in *kept.
static const char *announced(struct test_daemon *daemon, const char *text, char **kept)
{
    if (*kept)
        return *kept;
    test_daemon_wait_for_log(daemon, text);
    const char *start = strstr(daemon->log, text) + strlen(text);
    *kept = strndup(start, strcspn(start, "\n"));
    ck_assert_ptr_nonnull(*kept);
    return *kept;
}

const char *test_daemon_endpoint(struct test_daemon *daemon)
{
    return announced(daemon, "ready on ", &daemon->endpoint);
}

const char *test_daemon_http(struct test_daemon *daemon)
{
    return announced(daemon, "health on http://", &daemon->http);
}

const char *test_daemon_get(struct test_daemon *daemon, const char *path, int *status)
{
    uint16_t port = (uint16_t)strtoul(strrchr(test_daemon_http(daemon), ':') + 1, NULL, 10);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(connection >= 0 && connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
    ck_assert_int_gt(dprintf(connection, "GET %s HTTP/1.0\r\n\r\n", path), 0);
    FILE *stream = fdopen(connection, "r");
    free(daemon->answer);
    daemon->answer = NULL;
    size_t capacity = 0;
    ck_assert(stream && getdelim(&daemon->answer, &capacity, '\0', stream) > 0 && fclose(stream) == 0);
    const char *body = strstr(daemon->answer, "\r\n\r\n");
    ck_assert_ptr_nonnull(body);
    if (status)
        *status = (int)strtol(daemon->answer + strlen("HTTP/1.x"), NULL, 10);
    return body + strlen("\r\n\r\n");
}

double test_daemon_metric(struct test_daemon *daemon, const char *series)
{
    char start[256];
    snprintf(start, sizeof start, "\n%s ", series);
    const char *line = strstr(test_daemon_get(daemon, "/metrics", NULL), start);
    ck_assert_msg(line, "there is no series %s", series);
    return strtod(line + strlen(start), NULL);
}

pid_t test_daemon_pid(const struct test_daemon *daemon)
{
    return daemon->pid;
}

void test_daemon_signal(struct test_daemon *daemon, int signal_number)
{
    ck_assert(!daemon->ended);
    ck_assert_int_eq(kill(daemon->pid, signal_number), 0);
    if (signal_number == SIGSTOP)
        ck_assert(!has_ended(daemon, WUNTRACED));
}

int test_daemon_wait(struct test_daemon *daemon)
{
    has_ended(daemon, 0);
    return daemon->status;
}

void test_daemon_stop(struct test_daemon *daemon)
{
    if (!daemon->ended) {
        test_daemon_signal(daemon, SIGCONT);
        test_daemon_signal(daemon, SIGTERM);
        int status = test_daemon_wait(daemon);
        program_assert_status("gbtsd", status, 0, test_daemon_log(daemon));
    }
    close(daemon->log_file);
    free(daemon->log);
    free(daemon->endpoint);
    free(daemon->http);
    free(daemon->answer);
    free(daemon);
}
