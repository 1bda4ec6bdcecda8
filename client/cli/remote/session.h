// A command's link to its servers. Functions that return int give an enum exit_status, after a message if it is bad.
#ifndef GBTS_CLIENT_CLI_REMOTE_SESSION_H
#define GBTS_CLIENT_CLI_REMOTE_SESSION_H

#include "client/cli/options.h"
#include "client/lib/gbts.h"

// Times are in seconds.
struct session_options {
    struct text_list servers;
    const char *fallback; // it is numbered after the servers
    const char *key, *server_key;
    uint64_t tries, busy_tries; // 0: the library's default
    double connect_timeout, timeout;
    uint64_t connections; // to each server, each with an I/O thread of its own. 0: as the library chooses
};

#define SESSION_DEFAULTS ((struct session_options){.connect_timeout = 5, .timeout = 60})

// Rows for a command's table of options.
// clang-format off
#define SERVER_OPTION(session) \
    {"server", "ENDPOINT", "a gbtsd, as tcp://HOST:PORT or ipc://PATH; may repeat", .required = true, \
     .list = &(session).servers}
#define KEY_OPTIONS(session) \
    {"key", "FILE", "this client's secret key, for servers that need one", .text = &(session).key}, \
    {"server-key", "FILE", "the servers' public key", .text = &(session).server_key}
#define SESSION_OPTIONS(session) \
    SERVER_OPTION(session), \
    {"fallback", "ENDPOINT", "a gbtsd to use only while no other is healthy", .text = &(session).fallback}, \
    KEY_OPTIONS(session), \
    {"tries", "N", "give a request up once this many servers have failed with it (default: 3)", \
     .integer = &(session).tries, .min = 1, .max = 1000}, \
    SECONDS_OPTION("connect-timeout", "how long to wait for a server to answer at all", (session).connect_timeout), \
    SECONDS_OPTION("timeout", "how long to wait for each reply", (session).timeout)
// clang-format on

int milliseconds(double seconds);

// The servers and then the fallback, as the library numbers them. NULL past the last.
const char *session_endpoint(const struct session_options *options, size_t server);

// The caller destroys *client, which is NULL after a failure. The cause goes to `message`, and nothing is printed.
// Returns a code of the library.
int session_try(const struct session_options *options, gbts_client **client, char message[GBTS_MESSAGE_BYTES]);
// Reports a failure of session_try.
int session_report(const char *command, int code, const char *message);
// The two together, with a note on each server that is left out.
int session_open(const char *command, const struct session_options *options, gbts_client **client);

// What a failed request means: EXIT_BAD_INPUT when the next event is worth sending, else the status to stop with.
// Prints nothing. It may wait for a server to answer.
int session_judge(const struct session_options *options, gbts_client *client, int code);

#endif
