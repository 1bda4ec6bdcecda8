#include "client/cli/commands/inquiry.h"

#include <math.h>

#include "client/cli/clock.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/report.h"
#include "client/cli/watch/watch.h"

#define WATCH_TIMEOUT 1.0 // seconds

enum {
    WATCH_OPTIONS = 3 // they end the table
};

static bool write_facts(FILE *file, const struct answer *answer, bool as_json)
{
    struct report report = {0};
    report_text(&report, "server", answer->server);
    report_number(&report, "round_trip_ms", answer->round_trip_ms);
    const char *name;
    for (size_t i = 0; (name = gbts_fact_name(answer->reply, i)); i++) {
        double number;
        if (gbts_fact_number(answer->reply, name, &number) == GBTS_OK)
            report_number(&report, name, number);
        else
            report_text(&report, name, gbts_fact_text(answer->reply, name));
    }
    return report_write(&report, file, as_json);
}

static void write_failure(FILE *file, const char *server, const char *cause)
{
    struct report report = {0};
    report_text(&report, "server", server);
    report_text(&report, "error", cause);
    report_write(&report, file, true);
}

// The session has one server.
static int ask_one(const struct inquiry *inquiry, const struct session_options *session, FILE *file, bool as_json)
{
    char message[GBTS_MESSAGE_BYTES];
    gbts_client *client;
    gbts_reply *reply = NULL;
    int code = session_try(session, &client, message);
    double start = monotonic_seconds();
    if (code == GBTS_OK) {
        code = inquiry->ask(client, 0, milliseconds(session->connect_timeout), &reply);
        snprintf(message, sizeof message, "%s", reply ? gbts_reply_message(reply) : gbts_strerror(code));
    }
    struct answer answer = {session->servers.items[0], reply, round((monotonic_seconds() - start) * 1e6) / 1e3};
    gbts_client_destroy(client);

    int status = code == GBTS_OK ? EXIT_DONE : session_report(inquiry->name, code, message);
    if (code != GBTS_OK && as_json)
        write_failure(file, answer.server, message);
    else if (code == GBTS_OK && inquiry->describe && !as_json)
        inquiry->describe(file, &answer);
    else if (code == GBTS_OK && !write_facts(file, &answer, as_json))
        status = EXIT_BAD_INPUT;
    gbts_reply_destroy(reply);
    return status;
}

static int ask_all(const struct inquiry *inquiry, const struct session_options *session, bool as_json)
{
    struct output output;
    output_open(&output, NULL);
    int worst = EXIT_DONE;
    for (size_t i = 0; i < session->servers.count && worst != EXIT_USAGE; i++) {
        struct session_options alone = *session;
        alone.servers = (struct text_list){1, {session->servers.items[i]}};
        if (i > 0 && !as_json && !inquiry->describe)
            fputc('\n', output.file);
        int status = ask_one(inquiry, &alone, output.file, as_json);
        if (status != EXIT_DONE)
            worst = status;
    }
    return output_close(&output) || worst != EXIT_DONE ? worst : EXIT_BAD_INPUT;
}

int inquiry_run(const struct inquiry *inquiry, int argc, char **argv)
{
    struct session_options session = SESSION_DEFAULTS;
    struct watch watch = {.interval = 1};
    bool as_json = false, watches = false, has_timeout = false, has_watch_option = false;
    const struct command_option options[] = {
        SERVER_OPTION(session),
        KEY_OPTIONS(session),
        {"timeout", "SECONDS", "how long to wait for each server", .number = &session.connect_timeout, .min = 0.001,
         .max = 1e6, .given = &has_timeout},
        {"json", NULL, "write one line of JSON for each server", .flag = &as_json},
        {"watch", NULL, "show rate, latency and queue until Ctrl-C; --timeout is then 1", 'w', .flag = &watches},
        {"interval", "SECONDS", "between the reports of --watch", .number = &watch.interval, .min = 0.01, .max = 86400,
         .given = &has_watch_option},
        {"count", "N", "end --watch after this many reports", .integer = &watch.count, .min = 1, .max = 1e15,
         .given = &has_watch_option},
    };
    const struct command_syntax syntax = {
        .name = inquiry->name,
        .description = inquiry->description,
        .example = inquiry->example,
        .options = options,
        .option_count = COUNT_OF(options) - (inquiry->can_watch ? 0 : WATCH_OPTIONS),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, NULL, &status))
        return status;
    if (has_watch_option && !watches)
        return message_usage(inquiry->name, "--interval and --count go with --watch");
    if (!watches)
        return ask_all(inquiry, &session, as_json);
    if (!has_timeout)
        session.connect_timeout = WATCH_TIMEOUT;
    watch.as_json = as_json;
    return watch_run(&watch, &session);
}
