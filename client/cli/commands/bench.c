// gbtsctl bench: rate and latency through the library, the socket and the daemon.
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "client/cli/bench/figures.h"
#include "client/cli/bench/load.h"
#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "proto/support/frame_memory.h"

struct bench {
    struct session_options session;
    struct workload_options workload;
    struct load_options load;
    const char *packing;
    bool as_json;
};

// What the daemons, all together, and this program have done since their starts. An older daemon is left out.
struct usage {
    double daemon_seconds, events, copied_requests, own_seconds;
};

static double fact_or_zero(const gbts_reply *reply, const char *name)
{
    double value;
    return gbts_fact_number(reply, name, &value) == GBTS_OK ? value : 0;
}

static struct usage usage_since(struct usage before, const struct session_options *session, gbts_client *client)
{
    struct usage usage = {-before.daemon_seconds, -before.events, -before.copied_requests,
                          (double)clock() / CLOCKS_PER_SEC - before.own_seconds};
    for (size_t server = 0; session_endpoint(session, server); server++) {
        gbts_reply *reply = NULL;
        if (gbts_server_state(client, server, NULL, 0) == GBTS_OK &&
            gbts_status(client, server, milliseconds(session->connect_timeout), &reply) == GBTS_OK &&
            fact_or_zero(reply, "processor_seconds") > 0) {
            usage.daemon_seconds += fact_or_zero(reply, "processor_seconds");
            usage.events += fact_or_zero(reply, "events");
            usage.copied_requests += fact_or_zero(reply, "copied_requests");
        }
        gbts_reply_destroy(reply);
    }
    return usage;
}

static void report_usage(struct report *report, struct usage usage, double sent_events)
{
    figures_report_processor(report, "daemon_processor_us", usage.daemon_seconds, usage.events);
    figures_report_processor(report, "client_processor_us", usage.own_seconds, sent_events);
    if (usage.events > 0)
        report_number(report, "copied_requests", usage.copied_requests);
}

// It is that of the first server that is up.
static void report_back_end(struct report *report, const struct session_options *session, gbts_client *client)
{
    size_t server = 0;
    while (session_endpoint(session, server + 1) && gbts_server_state(client, server, NULL, 0) != GBTS_OK)
        server++;
    gbts_reply *reply;
    bool known = gbts_ping(client, server, milliseconds(session->connect_timeout), &reply) == GBTS_OK;
    report_text(report, "backend", known ? gbts_fact_text(reply, "backend") : "unknown");
    report_text(report, "device", known ? gbts_fact_text(reply, "device") : "unknown");
    gbts_reply_destroy(reply);
}

static void report_method(struct report *report, const struct bench *bench, const struct workload *workload)
{
    report_number(report, "events", (double)workload->event_count);
    report_number(report, "cells_per_event", round((double)workload->cells / (double)workload->event_count));
    report_number(report, "seeds_per_event", round((double)workload->seeds / (double)workload->event_count));
    report_number(report, "clients", (double)bench->load.clients);
    report_number(report, "connections", (double)bench->session.connections); // 0: as many as the library chose
    report_number(report, "in_flight", (double)bench->load.in_flight);
    report_number(report, "batch", (double)bench->workload.batch);
    report_text(report, "pack", bench->packing);
    report_number(report, "rounds", (double)bench->load.rounds);
    report_number(report, "round_seconds", bench->load.duration);
}

static int write_report(const struct bench *bench, gbts_client *client, const struct workload *workload,
                        struct samples *samples, struct usage usage)
{
    if (samples->count == 0)
        return message_error("no request was served during the rounds (%zu were refused as busy); try a longer "
                             "--duration or a lighter load",
                             samples->busy);
    struct report report = {0};
    figures_report(&report, samples, &bench->load, bench->workload.batch);
    figures_report_server(&report, samples);
    report_usage(&report, usage, (double)(samples->requests * bench->workload.batch));
    report_back_end(&report, &bench->session, client);
    report_method(&report, bench, workload);
    return report_print(&report, bench->as_json);
}

static int measure(const struct bench *bench, gbts_client *client, const struct workload *workload)
{
    message_note("warming up for %g s, then timing %" PRIu64 " x %g s", bench->load.warm_up, bench->load.rounds,
                 bench->load.duration);
    struct samples samples = SAMPLES_EMPTY;
    struct usage before = usage_since((struct usage){0}, &bench->session, client);
    int status = load_run(&bench->load, &bench->session, workload, &samples);
    if (status == EXIT_DONE)
        status = write_report(bench, client, workload, &samples, usage_since(before, &bench->session, client));
    samples_free(&samples);
    return status;
}

static int choose_packing(struct bench *bench)
{
    static const char *const names[] = {[PACK_ONCE] = "once", [PACK_WORDS] = "words", [PACK_CELLS] = "cells"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(bench->packing, names[i]) == 0) {
            bench->workload.packing = (enum packing)i;
            return EXIT_DONE;
        }
    }
    return message_usage("bench", "--pack takes once, words or cells, not '%s'", bench->packing);
}

static int run(struct bench *bench, const struct operands *events)
{
    gbts_client *client;
    keep_freed_memory();
    int status = request_options_finish("bench", &bench->workload.request);
    if (status == EXIT_DONE)
        status = choose_packing(bench);
    if (status == EXIT_DONE)
        status = session_open("bench", &bench->session, &client);
    if (status != EXIT_DONE)
        return status;
    struct event_list list;
    struct workload workload = {0};
    status = event_input_list(&list, events)
                 ? workload_make(&workload, &bench->workload, &bench->session, client, &list)
                 : EXIT_BAD_INPUT;
    int measured = workload.request_count > 0 ? measure(bench, client, &workload) : EXIT_DONE;
    workload_free(&workload);
    event_list_free(&list);
    gbts_client_destroy(client);
    return measured == EXIT_DONE ? status : measured;
}

int command_bench(int argc, char **argv)
{
    struct bench bench = {
        .session = SESSION_DEFAULTS,
        .workload = {.request = {.task = GBTS_SEED}, .batch = 1},
        .load = LOAD_DEFAULTS,
        .packing = "once",
    };
    const struct command_option options[] = {
        SESSION_OPTIONS(bench.session),
        LOAD_OPTIONS(bench.load),
        {"connections", "N", "connections of each client to each server, in place of the library's choice",
         .integer = &bench.session.connections, .min = 1, .max = 64},
        {"batch", "N", "events in a request", .integer = &bench.workload.batch, .min = 1, .max = 4096},
        {"keep-order", NULL, "send cells in their file's order, not sorted", .flag = &bench.workload.keep_order},
        {"pack", "once|words|cells", "once beforehand, or every request anew from ready words or from cells",
         .text = &bench.packing},
        {"stages", NULL, "also report the time of each stage", .flag = &bench.workload.stages},
        {"json", NULL, "write the figures as one line of JSON", .flag = &bench.as_json},
        SEED_OPTIONS(bench.workload.request),
        {"all-measurements", NULL, "also get every measurement of the cells sent",
         .flag = &bench.workload.request.all_measurements},
        {"all-modules", NULL, "also send the cells outside the seeding layers", .flag = &bench.workload.all_modules},
        {"vertices", NULL, "also get the collision vertices", .flag = &bench.workload.request.vertices},
    };
    const struct command_syntax syntax = {
        .name = "bench",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description = "Asks for the events' seeds over and over, and reports the rate, the latency and where the\n"
                       "server's time went. It sends the cells of the seeding layers, in the dense or compact form.\n"
                       "Every result must equal the one that its event got when sent alone.\n"
                       "EVENT is a table, a prefix, a converted event file, or a folder of them.",
        .example = "gbtsctl bench --server tcp://127.0.0.1:5555 --clients 8 --batch 4 events/event000000000",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands events;
    int status;
    return options_parse(&syntax, argc, argv, &events, &status) ? run(&bench, &events) : status;
}
