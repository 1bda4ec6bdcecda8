#include "client/cli/remote/event_table.h"

#include <string.h>

#include "client/cli/interruption.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/remote/loss_warning.h"
#include "client/toolkit/files/output_guard.h"
#include "client/toolkit/results/acts_folder.h"
#include "client/toolkit/results/result_table.h"

struct run {
    const struct event_table *table;
    gbts_client *client;
    struct output output; // for a table
    bool is_broken;       // the output cannot be written
    struct acts_folder acts;
    double acts_beam[2]; // the last that was told
    size_t events, good, written;
    size_t repeated, suppressed; // cells
    struct event_notes notes;
    struct loss_warning losses;
    int status;
};

static bool is_acts(const struct event_table *table)
{
    return table->format && strcmp(table->format, "acts") == 0;
}

static bool can_go_on(const struct run *run)
{
    return run->status <= EXIT_BAD_INPUT && !run->is_broken && !run->acts.is_broken;
}

static struct result_content content_of(const struct request_options *request)
{
    return (struct result_content){request->task == GBTS_SEED, request->covariance, request->measurements,
                                   request->cells, request->position_errors};
}

// ACTS's files have no place for it.
static void tell_beam(struct run *run, const struct event_input *input, const double beam[2])
{
    if (beam[0] != run->acts_beam[0] || beam[1] != run->acts_beam[1])
        message_note("from event %zu on, d0 and z0 refer to the beam at %g,%g mm: give that to ACTS as its beam spot",
                     input->number, beam[0], beam[1]);
    memcpy(run->acts_beam, beam, sizeof run->acts_beam);
}

static bool write_result(struct run *run, const struct event_input *input, const struct event_result *result)
{
    struct result_content content = content_of(&run->table->request);
    if (is_acts(run->table)) {
        struct module_lookup modules = module_lookup_of_client(run->client);
        struct failure failure;
        bool written =
            acts_folder_write(&run->acts, content, (struct acts_event){input, result, .modules = &modules}, &failure);
        if (!written)
            message_error("event %zu (%s): %s", input->number, input->name, failure.message);
        else if (content.seeds)
            tell_beam(run, input, result->beam);
        return written;
    }
    if (run->output.file == stdout)
        message_clear_transient();
    output_begin_record(&run->output);
    result_table_write_event(run->output.file, content, input, result, run->written);
    run->is_broken = !output_flush(&run->output);
    if (run->is_broken)
        message_error("event %zu (%s) and later ones were not written", input->number, input->name);
    return !run->is_broken;
}

static void send_and_write(struct run *run, const struct request_options *options, const struct event_input *input)
{
    enum gbts_cell_form form = run->table->compact ? GBTS_COMPACT : GBTS_EXACT;
    gbts_reply *reply;
    int status = event_call(&run->table->session, run->client, options, input, form, &reply);
    if (status != EXIT_DONE) {
        run->status = status;
        return;
    }
    const gbts_result *result = gbts_reply_event(reply, 0);
    event_input_tell(input, run->client, form, reply, &run->notes);
    interruption_hold();
    struct event_result columns = event_result_of(result);
    gbts_reply_beam(reply, &columns.beam[0], &columns.beam[1]);
    if (write_result(run, input, &columns)) {
        run->written += options->task == GBTS_SEED ? columns.seeds.n_quality : columns.measurements.n_module;
        run->good++;
        run->repeated += gbts_result_count(result, GBTS_COUNT_REPEATED_CELLS);
        run->suppressed += gbts_result_count(result, GBTS_COUNT_SUPPRESSED_CELLS);
    } else {
        run->status = EXIT_BAD_INPUT;
    }
    interruption_release(run->good);
    loss_warning_add(&run->losses, &run->table->session, run->client, options, input, reply);
    gbts_reply_destroy(reply);
}

// Each event goes alone, so that one which fails hides no other.
static bool replay(struct run *run, const char *name, const Gbts__EventFile *file, struct failure *failure)
{
    struct module_lookup modules = module_lookup_of_client(run->client);
    if (!module_lookup_check(&modules, file->fingerprint, failure))
        return false;
    struct request_options options = run->table->request;
    if (!request_options_take_saved(&options, file))
        return FAILED(failure, "it has more than %d regions", TEXT_LIST_CAPACITY);
    if (*file->note)
        message_note("%s was saved with the note: %s", name, file->note);
    for (size_t i = 0; i < file->n_events && can_go_on(run); i++) {
        struct event_input input = {
            .name = name, .number = run->events + i, .source_number = NO_EVENT_NUMBER, .saved = file->events[i]};
        send_and_write(run, &options, &input);
    }
    return true;
}

static void take_event(struct run *run, const char *name)
{
    const struct request_options *options = &run->table->request;
    struct event_input input;
    struct failure failure;
    if (!event_input_load(&input, name, run->events, run->client,
                          options->task == GBTS_SEED ? SEEDING_CELLS : ALL_CELLS))
        run->status = EXIT_BAD_INPUT;
    else if (!input.replay)
        send_and_write(run, options, &input);
    else if (!replay(run, name, input.replay, &failure))
        run->status = message_error("event %zu: %s: %s", run->events, name, failure.message);
    run->events += input.replay ? input.replay->n_events : 1;
    event_input_free(&input);
}

// An earlier result goes at once: were it left after a run that failed, it could pass for that run's.
static bool open_output(struct run *run)
{
    if (is_acts(run->table)) {
        struct failure failure;
        bool made = event_make_folder(run->acts.path, &failure);
        if (!made)
            message_error("%s", failure.message);
        return made;
    }
    output_warn_of_name(run->table->path, "plain CSV");
    if (!output_open(&run->output, run->table->path))
        return false;
    result_table_write_header(run->output.file, content_of(&run->table->request));
    return true;
}

static bool close_output(struct run *run)
{
    acts_folder_close(&run->acts);
    return output_close(&run->output) && !run->is_broken;
}

static struct acts_folder acts_folder_of(const struct event_table *table)
{
    return (struct acts_folder){.path = table->path, .renumber = table->renumber, .overwrite = table->overwrite};
}

static int write_all(const struct event_table *table, gbts_client *client, const struct event_list *names)
{
    struct run run = {.table = table, .client = client, .acts = acts_folder_of(table), .status = EXIT_DONE};
    interruption_catch();
    if (!open_output(&run))
        return EXIT_BAD_INPUT;
    struct progress progress;
    progress_begin(&progress, "events", names->count);
    size_t taken = 0;
    while (taken < names->count && can_go_on(&run)) {
        take_event(&run, names->items[taken++]);
        progress_step(&progress, taken);
    }
    progress_end(&progress);
    loss_warning_judge(&run.losses);
    if (!close_output(&run))
        return run.status == EXIT_DONE ? EXIT_BAD_INPUT : run.status;
    if (run.repeated || run.suppressed)
        message_note("%zu cells repeated a channel and were added to it; %zu channels were masked or not above their "
                     "thresholds",
                     run.repeated, run.suppressed);
    message_note("%zu %s from %zu of %zu events", run.written, table->request.task == GBTS_SEED ? "seeds" : "clusters",
                 run.good, run.events + names->count - taken);
    return run.status;
}

static int choose_format(const char *command, struct event_table *table)
{
    if (!is_acts(table)) {
        if (table->format && strcmp(table->format, "table") != 0)
            return message_usage(command, "--format takes table or acts, not '%s'", table->format);
        if (table->renumber || table->overwrite)
            return message_usage(command, "--%s is for --format acts", table->renumber ? "renumber" : "overwrite");
        return EXIT_DONE;
    }
    if (!table->path || strcmp(table->path, "-") == 0)
        return message_usage(command, "--format acts writes several files, and needs -o FOLDER");
    if (table->request.task == GBTS_SEED)
        table->request.measurements = table->request.covariance = true;
    return EXIT_DONE;
}

static int check_output(const char *command, const struct event_table *table, const struct event_list *events)
{
    struct failure failure;
    const struct command_files files = {table->path ? table->path : "-",
                                        .inputs = {table->session.key, table->session.server_key},
                                        .events = events->items, .event_count = events->count};
    struct acts_folder acts = acts_folder_of(table);
    bool is_safe = outputs_check(&files, &failure) &&
                   (!is_acts(table) || acts_folder_check(&acts, content_of(&table->request), events, &failure));
    return is_safe ? EXIT_DONE : message_usage(command, "%s", failure.message);
}

int event_table_run(struct event_table *table, const struct command_syntax *syntax, int argc, char **argv)
{
    struct operands operands;
    struct event_list events = {0};
    gbts_client *client = NULL;
    int status;
    if (!options_parse(syntax, argc, argv, &operands, &status))
        return status;
    status = request_options_finish(syntax->name, &table->request);
    if (status == EXIT_DONE)
        status = choose_format(syntax->name, table);
    if (status == EXIT_DONE)
        status = event_input_list(&events, &operands) ? check_output(syntax->name, table, &events) : EXIT_BAD_INPUT;
    if (status == EXIT_DONE)
        status = session_open(syntax->name, &table->session, &client);
    if (status == EXIT_DONE)
        status = write_all(table, client, &events);
    event_list_free(&events);
    gbts_client_destroy(client);
    return status;
}
