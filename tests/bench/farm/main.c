// Loads a daemon as a farm would, and reports how every request ended.
#include <string.h>

#include "client/cli/bench/figures.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/remote/event_input.h"
#include "proto/stored_file.h"
#include "proto/support/frame_memory.h"
#include "tests/bench/farm/crowd.h"

struct trial {
    struct session_options session;
    const char *geometry_path, *reference, *trace_path;
    struct operands events;
    struct recipe recipe;
    uint64_t mixture, large; // collisions
    uint64_t burst;          // cells
    bool burst_is_refused;

    Gbts__Geometry *geometry;
    gbts_client *client;
    struct request_mix mix, large_mix;
    size_t large_cells;
    struct crowd crowd, intruder;
};

static bool add_file(struct trial *trial, size_t number)
{
    struct event_input input;
    const char *name = trial->events.items[number];
    bool done = event_input_read(&input, name, number, trial->client, SORTED_SEEDING_CELLS);
    if (done && input.is_points)
        done = !message_error("event %zu: %s: it holds space points, and this load is made of cells", number, name);
    done = done && request_mix_add(&trial->mix, &trial->recipe, &(struct portion){&input.cells, GBTS_OK}, 1, 1);
    event_input_free(&input);
    return done;
}

static bool has_intruder(const struct trial *trial)
{
    return trial->large > 0 || trial->burst > 0;
}

static bool add_large_event(struct trial *trial)
{
    struct event_cells cells;
    const struct portion portion = {&cells, trial->burst_is_refused ? GBTS_ERROR_WORK_LIMIT : GBTS_OK};
    bool done = trial->burst ? burst_cells(trial->geometry, trial->burst, &cells)
                             : simulate_cells(trial->geometry, (uint32_t)trial->large, 0, &cells);
    done = done && request_mix_add(&trial->large_mix, &trial->recipe, &portion, 1, 1);
    trial->large_cells = cells.count;
    event_cells_free(&cells);
    return done;
}

static bool make_menus(struct trial *trial)
{
    struct failure failure;
    if (!(trial->geometry = geometry_read(trial->geometry_path, NULL, &failure)))
        return !message_error("%s", failure.message);
    struct session_options session = trial->session;
    if (trial->reference)
        session.servers = (struct text_list){1, {trial->reference}};
    if (session_open("farm-load", &session, &trial->client) != EXIT_DONE)
        return false;
    trial->mix.client = trial->large_mix.client = trial->client;
    for (size_t i = 0; i < trial->events.count; i++)
        if (!add_file(trial, i))
            return false;
    if (trial->mixture && !request_mix_add_mixture(&trial->mix, trial->geometry, (uint32_t)trial->mixture))
        return false;
    return !has_intruder(trial) || add_large_event(trial);
}

static void *run_intruder(void *crowd)
{
    crowd_run(crowd);
    return NULL;
}

static bool run_crowds(struct trial *trial)
{
    trial->crowd.session = trial->intruder.session = &trial->session;
    trial->crowd.mix = &trial->mix;
    trial->intruder.mix = &trial->large_mix;
    trial->intruder.options =
        (struct crowd_options){.load = trial->crowd.options.load, .rate = trial->burst ? 0 : 1, .regular = true};
    trial->intruder.options.load.clients = has_intruder(trial);
    if (!crowd_connect(&trial->crowd) || (has_intruder(trial) && !crowd_connect(&trial->intruder)))
        return false;
    message_note("the load begins");
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_intruder, &trial->intruder);
    if (error)
        return !message_error("cannot start a thread: %s", strerror(error));
    bool done = crowd_run(&trial->crowd);
    pthread_join(thread, NULL);
    return done && !trial->intruder.failed;
}

static struct report crowd_report(struct crowd *crowd)
{
    static const char *const names[] = {"events_right", "events_busy", "events_late", "events_lost"};
    struct report report = {0};
    if (crowd->right.count > 0) {
        figures_report(&report, &crowd->right, &crowd->options.load, 1);
        crowd->right.busy = crowd->busy.count;
        figures_report_server(&report, &crowd->right);
    }
    if (crowd->options.events)
        report_number(&report, "events_per_second", round((double)crowd->events[OUTCOME_RIGHT] / crowd->seconds));
    report_number(&report, "events_sent", (double)crowd->events_sent);
    for (size_t outcome = 0; outcome < COUNT_OF(names); outcome++)
        report_number(&report, names[outcome], (double)crowd->events[outcome]);
    report_number(&report, "bad_events", (double)crowd->bad_events);
    report_number(&report, "clients_served", (double)crowd->clients_served);
    report_number(&report, "requests_due", (double)crowd->due);
    report_number(&report, "requests_prompt", (double)crowd->prompt);
    return report;
}

static void nest(struct report *report, const char *name, struct report inner)
{
    report->failed |= json_object_set_new(report->object, name, inner.object) != 0 || inner.failed;
}

static bool write_report(struct trial *trial)
{
    struct report report = crowd_report(&trial->crowd);
    if (trial->crowd.busy.count > 0) {
        struct report busy = {0};
        figures_report(&busy, &trial->crowd.busy, &trial->crowd.options.load, 1);
        nest(&report, "busy", busy);
    }
    if (has_intruder(trial)) {
        struct report large = crowd_report(&trial->intruder);
        report_number(&large, "cells", (double)trial->large_cells);
        nest(&report, "large", large);
    }
    struct output output;
    output_open(&output, NULL);
    bool written = report_write(&report, output.file, true);
    return output_close(&output) && written;
}

static bool run_traced(struct trial *trial)
{
    struct output trace;
    if (!output_open(&trace, trial->trace_path))
        return false;
    fputs(CROWD_TRACE_COLUMNS "\n", trace.file);
    trial->crowd.options.trace = trace.file;
    bool done = run_crowds(trial);
    return output_close(&trace) && done;
}

static int run(struct trial *trial)
{
    keep_freed_memory();
    bool done = make_menus(trial) && (trial->trace_path ? run_traced : run_crowds)(trial) && write_report(trial);
    crowd_free(&trial->crowd);
    crowd_free(&trial->intruder);
    request_mix_free(&trial->mix);
    request_mix_free(&trial->large_mix);
    gbts_client_destroy(trial->client);
    geometry_free(trial->geometry);
    return done ? EXIT_DONE : EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
    struct trial trial = {.session = SESSION_DEFAULTS, .crowd.options = {.load = LOAD_DEFAULTS, .prompt_ms = 10}};
    struct crowd_options *crowd = &trial.crowd.options;
    const struct command_option options[] = {
        SESSION_OPTIONS(trial.session),
        {"geometry", "FILE", "the server's", .required = true, .text = &trial.geometry_path},
        {"reference", "ENDPOINT", "another gbtsd, whose results the replies must equal", .text = &trial.reference},
        LOAD_OPTIONS(crowd->load),
        {"rate", "N", "requests a second at random times, in place of --in-flight", .number = &crowd->rate, .min = 0.01,
         .max = 1e7},
        {"bare", NULL, "send through bare sockets, which do not hold back from a busy daemon", .flag = &crowd->bare},
        {"trace", "CSV", "write each request's times there", .text = &trial.trace_path},
        {"events", "N", "stop early, once this many are sent", .integer = &crowd->events, .min = 1, .max = 1e9},
        {"prompt-ms", "MS", "count the replies that take at most this long", .number = &crowd->prompt_ms, .max = 1e6},
        {"min-pt", "MEV", "the pT floor: a lower one costs more for each byte",
         .number = &trial.recipe.options[GBTS_OPTION_MIN_PT], .max = 1e5},
        {"mixture", "COLLISIONS", "send simulated events of all kinds, most of them smaller than this",
         .integer = &trial.mixture, .min = 1, .max = 1000},
        {"large", "COLLISIONS", "one more client sends an event of this size every second", .integer = &trial.large,
         .min = 1, .max = 10000},
        {"burst", "CELLS", "in its place, it keeps --in-flight bursts of noise on their way", .integer = &trial.burst,
         .min = 1, .max = 1e6},
        {"refused", NULL, "those must pass max-work", .flag = &trial.burst_is_refused},
    };
    const struct command_syntax syntax = {
        .name = "farm-load",
        .operands = "[EVENT...]",
        .max_operands = SIZE_MAX,
        .description = "Loads a gbtsd, checks every reply, and writes the figures as one line of JSON.",
        .example = "gbts-farm-load --server tcp://127.0.0.1:5555 --geometry detector.gbts --rate 8000 event000021000",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, &trial.events, &status))
        return status;
    if (trial.events.count == 0 && !trial.mixture)
        return message_usage(syntax.name, "name an event, or give --mixture");
    return run(&trial);
}
