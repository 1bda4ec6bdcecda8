#include "client/cli/remote/session.h"

#include <math.h>

#include "client/cli/message.h"

int milliseconds(double seconds)
{
    return (int)ceil(seconds * 1e3);
}

const char *session_endpoint(const struct session_options *options, size_t server)
{
    if (server < options->servers.count)
        return options->servers.items[server];
    return server == options->servers.count ? options->fallback : NULL;
}

static int add_servers(const struct session_options *options, gbts_client *client, char message[GBTS_MESSAGE_BYTES])
{
    int code = GBTS_OK;
    const char *endpoint;
    for (size_t i = 0; code == GBTS_OK && (endpoint = session_endpoint(options, i)); i++) {
        bool is_fallback = i == options->servers.count;
        code = is_fallback ? gbts_client_add_fallback(client, endpoint) : gbts_client_add_server(client, endpoint);
        if (code == GBTS_ERROR_ARGUMENT)
            snprintf(message, GBTS_MESSAGE_BYTES, "--%s takes tcp://HOST:PORT or ipc://PATH, not '%s'",
                     is_fallback ? "fallback" : "server", endpoint);
    }
    return code;
}

static int set_keys(const struct session_options *options, gbts_client *client, char message[GBTS_MESSAGE_BYTES])
{
    if (options->key && options->server_key)
        return gbts_client_set_keys(client, options->key, options->server_key, message, GBTS_MESSAGE_BYTES);
    if (!options->key && !options->server_key)
        return GBTS_OK;
    snprintf(message, GBTS_MESSAGE_BYTES, "--key and --server-key go together");
    return GBTS_ERROR_ARGUMENT;
}

static int set_up(const struct session_options *options, gbts_client *client, char message[GBTS_MESSAGE_BYTES])
{
    int code = GBTS_OK;
    if (options->connections)
        code = gbts_client_set(client, GBTS_CLIENT_CONNECTIONS, (int64_t)options->connections);
    if (code == GBTS_OK && options->connections)
        code = gbts_client_set(client, GBTS_CLIENT_IO_THREADS, (int64_t)options->connections);
    if (code == GBTS_OK && options->tries)
        code = gbts_client_set(client, GBTS_CLIENT_TRIES, (int64_t)options->tries);
    if (code == GBTS_OK && options->busy_tries)
        code = gbts_client_set(client, GBTS_CLIENT_BUSY_TRIES, (int64_t)options->busy_tries);
    if (code == GBTS_OK)
        code = set_keys(options, client, message);
    if (code == GBTS_OK)
        code = add_servers(options, client, message);
    return code == GBTS_OK ? gbts_connect(client, milliseconds(options->connect_timeout), message, GBTS_MESSAGE_BYTES)
                           : code;
}

int session_try(const struct session_options *options, gbts_client **client, char message[GBTS_MESSAGE_BYTES])
{
    message[0] = '\0';
    int code = gbts_client_create(client);
    if (code == GBTS_OK)
        code = set_up(options, *client, message);
    if (code == GBTS_OK)
        return code;
    if (!message[0])
        snprintf(message, GBTS_MESSAGE_BYTES, "%s", gbts_strerror(code));
    gbts_client_destroy(*client);
    *client = NULL;
    return code;
}

int session_report(const char *command, int code, const char *message)
{
    if (code == GBTS_ERROR_ARGUMENT)
        return message_usage(command, "%s", message);
    message_error("%s", message);
    bool is_our_fault = code == GBTS_ERROR_NO_MEMORY || code == GBTS_ERROR_SYSTEM || code == GBTS_ERROR_MODULE_TABLE ||
                        code == GBTS_ERROR_PHYSICS || code == GBTS_ERROR_KEY;
    return is_our_fault ? EXIT_BAD_INPUT : EXIT_NO_SERVER;
}

int session_open(const char *command, const struct session_options *options, gbts_client **client)
{
    char message[GBTS_MESSAGE_BYTES];
    int code = session_try(options, client, message);
    if (code != GBTS_OK)
        return session_report(command, code, message);
    for (size_t i = 0; session_endpoint(options, i); i++)
        if (gbts_server_state(*client, i, message, sizeof message) != GBTS_OK)
            message_note("%s; going on without it for now", message);
    return EXIT_DONE;
}

static bool any_server_answers(const struct session_options *options, gbts_client *client)
{
    for (size_t i = 0; session_endpoint(options, i); i++) {
        gbts_reply *reply;
        int code = gbts_ping(client, i, milliseconds(options->connect_timeout), &reply);
        gbts_reply_destroy(reply);
        if (code == GBTS_OK)
            return true;
    }
    return false;
}

int session_judge(const struct session_options *options, gbts_client *client, int code)
{
    switch (code) {
    case GBTS_ERROR_OPTION:
        return EXIT_USAGE;
    case GBTS_ERROR_NO_SERVER:
    case GBTS_ERROR_TIMEOUT:
    case GBTS_ERROR_LOST:
    case GBTS_ERROR_SHUTTING_DOWN:
    case GBTS_ERROR_DEVICE:
        return any_server_answers(options, client) ? EXIT_BAD_INPUT : EXIT_NO_SERVER;
    default:
        return EXIT_BAD_INPUT;
    }
}
