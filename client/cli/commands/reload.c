// gbtsctl reload: has a daemon on this machine read its files again, and waits for the result.
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/cli/report.h"
#include "proto/control.h"

enum {
    RESULT_BYTES = CONTROL_LINE_BYTES + 64
};

// Gives the line without its end. On failure errno says why.
static bool ask(int connection, const char *path, double seconds, char answer[CONTROL_LINE_BYTES])
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s", path) >= (int)sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    struct timeval timeout = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};
    if (setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) != 0 ||
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) != 0 ||
        connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        send(connection, CONTROL_RELOAD, strlen(CONTROL_RELOAD), MSG_NOSIGNAL) < 0)
        return false;
    ssize_t size = recv(connection, answer, CONTROL_LINE_BYTES, MSG_WAITALL);
    char *end = size > 0 ? memchr(answer, '\n', (size_t)size) : NULL;
    if (end)
        *end = '\0';
    else if (size >= 0)
        errno = ECONNRESET;
    return end != NULL;
}

static int report_result(const char *path, const char *key, const char *text)
{
    struct report report = {0};
    report_text(&report, "control", path);
    report_text(&report, key, text);
    return report_print(&report, true);
}

static int print_line(const char *text)
{
    struct output output;
    output_open(&output, NULL);
    write_escaped(output.file, text);
    fputc('\n', output.file);
    return output_close(&output) ? EXIT_DONE : EXIT_BAD_INPUT;
}

// Returns an exit status, with the daemon's words or the cause of the failure in `result`.
static int reload(const char *path, double timeout, char result[RESULT_BYTES])
{
    char answer[CONTROL_LINE_BYTES];
    int status = EXIT_BAD_INPUT, connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || !ask(connection, path, timeout, answer)) {
        snprintf(result, RESULT_BYTES, "no answer from %s: %s", path,
                 errno == EAGAIN ? "the time is up, though the reload may yet happen" : strerror(errno));
        status = EXIT_NO_SERVER;
    } else if (strncmp(answer, CONTROL_FAILED, strlen(CONTROL_FAILED)) == 0) {
        snprintf(result, RESULT_BYTES, "nothing was reloaded: %s", answer + strlen(CONTROL_FAILED));
    } else if (strncmp(answer, CONTROL_OK, strlen(CONTROL_OK)) != 0) {
        snprintf(result, RESULT_BYTES, "the answer is not that of gbtsd: '%.100s'", answer);
    } else {
        snprintf(result, RESULT_BYTES, "%s", answer + strlen(CONTROL_OK));
        status = EXIT_DONE;
    }
    if (connection >= 0)
        close(connection);
    return status;
}

int command_reload(int argc, char **argv)
{
    const char *path = NULL;
    double timeout = 60;
    bool as_json = false;
    const struct command_option options[] = {
        {"control", "PATH", "the socket that gbtsd's setting of this name makes", .required = true, .text = &path},
        SECONDS_OPTION("timeout", "how long to wait for the result", timeout),
        {"json", NULL, "print the result as JSON", .flag = &as_json},
    };
    const struct command_syntax syntax = {
        .name = "reload",
        .description = "Has a daemon on this machine read its geometry, conditions and allowed keys again.\n"
                       "If any file is bad, it goes on with all the old ones, and the exit status is 1.",
        .example = "gbtsctl reload --control /run/gbts/0/control",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, NULL, &status))
        return status;
    char result[RESULT_BYTES];
    status = reload(path, timeout, result);
    if (status == EXIT_DONE)
        return as_json ? report_result(path, "message", result) : print_line(result);
    message_error("%s", result);
    if (as_json)
        report_result(path, "error", result);
    return status;
}
