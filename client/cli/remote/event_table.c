#include "client/cli/remote/event_table.h"

#include <string.h>
#include <sys/stat.h>

#include "client/cli/interruption.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/remote/loss_warning.h"
#include "client/toolkit/files/output_guard.h"
#include "client/toolkit/results/acts_folder.h"
#include "client/toolkit/results/result_table.h"

// In the order of writing: what the seeds refer to is there whenever they are.
enum table {
    MEASUREMENT_TABLE,
    VERTEX_TABLE,
    MAIN_TABLE,
    TABLES
};

struct run {
    const struct event_table *table;
    gbts_client *client;
    struct output outputs[TABLES]; // those that are written
    bool is_broken;                // one cannot be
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

static struct result_content acts_content(const struct request_options *request)
{
    return (struct result_content){request->task == GBTS_SEED, request_options_columns(request)};
}

// Whether each hit's row has its measurement.
static bool joins_measurements(const struct request_options *request)
{
    return request->measurements ||
           (!request->all_measurements && request_options_columns(request) & ALL_MEASUREMENT_COLUMNS);
}

static struct result_content table_content(const struct request_options *request, enum table table)
{
    column_set columns = request_options_columns(request);
    if (table == MEASUREMENT_TABLE || request->task == GBTS_CLUSTER)
        return (struct result_content){false, columns & ALL_MEASUREMENT_COLUMNS};
    if (!joins_measurements(request))
        columns &= ALL_SEED_COLUMNS;
    if (!request->measurement_columns) // the hit has its own position
        columns &= ~COLUMNS_FROM_TO(x, z);
    if (!request->all_measurements) // there is no table for it to point into
        columns &= ~COLUMN(hit_source);
    return (struct result_content){true, columns};
}

// ACTS's files have no place for it.
static void tell_beam(struct run *run, const struct event_input *input, const double beam[2])
{
    if (beam[0] != run->acts_beam[0] || beam[1] != run->acts_beam[1])
        message_note("from event %zu on, d0 and z0 refer to the beam at %g,%g mm: give that to ACTS as its beam spot",
                     input->number, beam[0], beam[1]);
    memcpy(run->acts_beam, beam, sizeof run->acts_beam);
}

static bool write_acts(struct run *run, const struct event_input *input, const struct event_result *result)
{
    struct result_content content = acts_content(&run->table->request);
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

static bool write_rows(struct run *run, enum table table, const struct event_input *input,
                       const struct event_result *result)
{
    struct output *output = &run->outputs[table];
    if (output->file == stdout)
        message_clear_transient();
    output_begin_record(output);
    if (table == VERTEX_TABLE)
        vertex_table_write_event(output->file, input, result);
    else
        result_table_write_event(output->file, table_content(&run->table->request, table), input, result, run->written);
    run->is_broken = !output_flush(output);
    if (run->is_broken)
        message_error("event %zu (%s) and later ones were not written", input->number, input->name);
    return !run->is_broken;
}

// ACTS's folder may refuse an event, which then goes into no table either.
static bool write_result(struct run *run, const struct event_input *input, const struct event_result *result)
{
    bool written = !is_acts(run->table) || write_acts(run, input, result);
    for (enum table table = 0; written && table < TABLES; table++)
        written = !run->outputs[table].file || write_rows(run, table, input, result);
    return written;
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
        run->written += options->task == GBTS_SEED ? columns.seed_count : columns.measurement_count;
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
    if (!request_options_take_saved(&options, file, failure))
        return false;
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
    enum cell_choice for_seeds = options->all_measurements ? WITH_OTHER_CELLS : SEEDING_CELLS;
    if (!event_input_load(&input, name, run->events, run->client, options->task == GBTS_SEED ? for_seeds : ALL_CELLS))
        run->status = EXIT_BAD_INPUT;
    else if (!input.replay)
        send_and_write(run, options, &input);
    else if (!replay(run, name, input.replay, &failure))
        run->status = message_error("event %zu: %s: %s", run->events, name, failure.message);
    run->events += input.replay ? input.replay->n_events : 1;
    event_input_free(&input);
}

static bool is_same_folder(const char *a, const char *b)
{
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

// NULL for one that is not written.
static const char *path_of(const struct event_table *table, enum table which)
{
    if (which == MAIN_TABLE)
        return is_acts(table) ? NULL : table->path ? table->path : "-";
    const char *path = which == VERTEX_TABLE ? table->vertices_path : table->measurements_path;
    return path && which == MEASUREMENT_TABLE && is_acts(table) && is_same_folder(path, table->path) ? NULL : path;
}

// An earlier result goes at once: were it left after a run that failed, it could pass for that run's.
static int open_outputs(const char *command, struct run *run)
{
    static const char *const options[TABLES] = {"--all-measurements", "--vertices", "the seeds"};
    struct failure failure;
    if (is_acts(run->table) && !event_make_folder(run->acts.path, &failure))
        return message_error("%s", failure.message);
    for (enum table table = 0; table < TABLES; table++) {
        const char *path = path_of(run->table, table);
        output_warn_of_name(path, "plain CSV");
        if (path && !output_open(&run->outputs[table], path))
            return EXIT_BAD_INPUT;
        for (enum table other = 0; other < table; other++)
            if (outputs_are_same(&run->outputs[other], &run->outputs[table]))
                return message_usage(command, "%s and %s would both be written to %s", options[other], options[table],
                                     run->outputs[table].name);
    }
    return EXIT_DONE;
}

static void write_headers(const struct run *run)
{
    for (enum table table = 0; table < TABLES; table++) {
        FILE *file = run->outputs[table].file;
        if (file && table == VERTEX_TABLE)
            vertex_table_write_header(file);
        else if (file)
            result_table_write_header(file, table_content(&run->table->request, table));
    }
}

static bool close_outputs(struct run *run)
{
    acts_folder_close(&run->acts);
    bool closed = !run->is_broken;
    for (enum table table = 0; table < TABLES; table++)
        closed &= output_close(&run->outputs[table]);
    return closed;
}

static struct acts_folder acts_folder_of(const struct event_table *table)
{
    return (struct acts_folder){.path = table->path, .renumber = table->renumber, .overwrite = table->overwrite};
}

static int write_all(const char *command, const struct event_table *table, gbts_client *client,
                     const struct event_list *names)
{
    struct run run = {.table = table, .client = client, .acts = acts_folder_of(table), .status = EXIT_DONE};
    interruption_catch();
    run.status = open_outputs(command, &run);
    if (run.status != EXIT_DONE) {
        close_outputs(&run);
        return run.status;
    }
    write_headers(&run);
    struct progress progress;
    progress_begin(&progress, "events", names->count);
    size_t taken = 0;
    while (taken < names->count && can_go_on(&run)) {
        take_event(&run, names->items[taken++]);
        progress_step(&progress, taken);
    }
    progress_end(&progress);
    loss_warning_judge(&run.losses);
    if (!close_outputs(&run))
        return run.status == EXIT_DONE ? EXIT_BAD_INPUT : run.status;
    if (run.repeated || run.suppressed)
        message_note("%zu cells repeated a channel and were added to it; %zu channels were masked or not above their "
                     "thresholds",
                     run.repeated, run.suppressed);
    message_note("%zu %s from %zu of %zu events", run.written, table->request.task == GBTS_SEED ? "seeds" : "clusters",
                 run.good, run.events + names->count - taken);
    return run.status;
}

// Adds those without which the chosen ones cannot be put in rows.
static int complete_columns(const char *command, struct request_options *request)
{
    if (request->measurement_columns & COLUMN(cell_label))
        return message_usage(command, "a table has no place for cell_label: cell_index gives each measurement's cells");
    if (request->measurement_columns & CELL_LIST_COLUMNS)
        request->measurement_columns |= CELL_LIST_COLUMNS;
    if (request->seed_columns && joins_measurements(request))
        request->seed_columns |= COLUMN(hit_source);
    if (request->seed_columns & HIT_COLUMNS)
        request->seed_columns |= COLUMN(hit_start);
    return EXIT_DONE;
}

static int choose_format(const char *command, struct event_table *table)
{
    if (!is_acts(table)) {
        if (table->format && strcmp(table->format, "table") != 0)
            return message_usage(command, "--format takes table or acts, not '%s'", table->format);
        if (table->renumber || table->overwrite)
            return message_usage(command, "--%s is for --format acts", table->renumber ? "renumber" : "overwrite");
        return complete_columns(command, &table->request);
    }
    if (!table->path || strcmp(table->path, "-") == 0)
        return message_usage(command, "--format acts writes several files, and needs -o FOLDER");
    if (table->request.seed_columns || table->request.measurement_columns)
        return message_usage(command, "--format acts has ACTS's columns, so none can be chosen");
    if (table->request.task == GBTS_SEED)
        table->request.measurements = table->request.covariance = true;
    return EXIT_DONE;
}

static int check_output(const char *command, const struct event_table *table, const struct event_list *events)
{
    struct failure failure;
    char *const more_outputs[] = {(char *)table->measurements_path, (char *)table->vertices_path};
    const struct command_files files = {
        table->path ? table->path : "-", more_outputs,
        COUNT_OF(more_outputs),          .inputs = {table->session.key, table->session.server_key},
        .events = events->items,         .event_count = events->count};
    struct acts_folder acts = acts_folder_of(table);
    bool is_safe = outputs_check(&files, &failure) &&
                   (!is_acts(table) || acts_folder_check(&acts, acts_content(&table->request), events, &failure));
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
    table->request.all_measurements = table->measurements_path != NULL;
    table->request.vertices = table->vertices_path != NULL;
    status = request_options_finish(syntax->name, &table->request);
    if (status == EXIT_DONE)
        status = choose_format(syntax->name, table);
    if (status == EXIT_DONE)
        status = event_input_list(&events, &operands) ? check_output(syntax->name, table, &events) : EXIT_BAD_INPUT;
    if (status == EXIT_DONE)
        status = session_open(syntax->name, &table->session, &client);
    if (status == EXIT_DONE)
        status = write_all(syntax->name, table, client, &events);
    event_list_free(&events);
    gbts_client_destroy(client);
    return status;
}
