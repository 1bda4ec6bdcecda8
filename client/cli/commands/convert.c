// gbtsctl convert: an event file for each event.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/cli/commands/commands.h"
#include "client/cli/interruption.h"
#include "client/cli/message.h"
#include "client/cli/progress.h"
#include "client/cli/remote/event_input.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/files/event_store.h"
#include "proto/stored_file.h"

struct conversion {
    const char *geometry_path, *output;
    bool compact;

    const struct module_lookup *modules; // NULL without a geometry
    struct event_list events;
    struct event_list targets; // one an event
    size_t good, cells, points;
    unsigned told; // caveats
};

static bool names_one_file(const char *output)
{
    struct stat status;
    if (strcmp(output, "-") == 0)
        return true;
    return stat(output, &status) == 0 ? !S_ISDIR(status.st_mode) : length_before(output, EVENT_FILE_EXTENSION) > 0;
}

static int choose_one_file(struct conversion *conversion)
{
    const char *output = conversion->output;
    if (conversion->events.count > 1)
        return message_usage("convert", "a file holds one event, and there are %zu: give -o a folder",
                             conversion->events.count);
    if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return message_usage("convert", "an event file is binary, and standard output is a terminal");
    const char *extension = strrchr(output, '.');
    if (extension && strcmp(extension, ".gz") == 0)
        return message_usage("convert", "it does not compress: use -o - and pipe that through gzip");
    if (length_before(output, ".csv") || length_before(output, ".tsv"))
        return message_usage("convert", "%s is named like a table, and an event file is none: end it in .gbts", output);
    return event_list_push(&conversion->targets, output) ? EXIT_DONE : message_error(OUT_OF_MEMORY);
}

static bool add_target(struct conversion *conversion, const char *event)
{
    const char *name = strcmp(event, "-") == 0 ? "standard-input" : basename(event);
    char *path;
    if (asprintf(&path, "%s/%.*s" EVENT_FILE_EXTENSION, conversion->output, (int)event_stem_length(name), name) < 0)
        return false;
    bool added = event_list_push(&conversion->targets, path);
    free(path);
    return added;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static int check_targets_differ(const struct event_list *targets)
{
    char **sorted = calloc(targets->count, sizeof *sorted);
    if (!sorted)
        return message_error(OUT_OF_MEMORY);
    memcpy(sorted, targets->items, targets->count * sizeof *sorted);
    array_sort(sorted, targets->count, sizeof *sorted, compare_texts);
    int status = EXIT_DONE;
    for (size_t i = 1; i < targets->count && status == EXIT_DONE; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            status = message_usage("convert", "two events would become %s: give each a folder of its own", sorted[i]);
    free(sorted);
    return status;
}

static int choose_folder(struct conversion *conversion)
{
    for (size_t i = 0; i < conversion->events.count; i++)
        if (!add_target(conversion, conversion->events.items[i]))
            return message_error(OUT_OF_MEMORY);
    int status = check_targets_differ(&conversion->targets);
    struct failure failure;
    if (status == EXIT_DONE && !event_make_folder(conversion->output, &failure))
        return message_error("%s", failure.message);
    return status;
}

// *words, which the caller frees, stays NULL for the exact form.
static bool prepare(const struct conversion *conversion, struct event_data *data, uint32_t **words,
                    struct failure *failure)
{
    if (data->saved)
        return FAILED(failure, ONLY_FOR_REPLAY);
    if (!conversion->modules)
        return true;
    if (data->is_points)
        return event_points_check(&data->points, conversion->modules, failure);
    if (conversion->compact) {
        *words = calloc(data->cells.count + 1, sizeof **words);
        if (!*words)
            return FAILED(failure, OUT_OF_MEMORY);
        data->caveats |= event_cells_round_coarsely(&data->cells, conversion->modules) ? CAVEAT_COARSE : 0;
    }
    return event_cells_encode(&data->cells, conversion->modules, *words, failure);
}

static bool store(struct conversion *conversion, size_t number, struct event_data *data, struct failure *failure)
{
    uint32_t *words = NULL;
    bool stored = prepare(conversion, data, &words, failure);
    if (stored) {
        interruption_hold();
        stored = event_store_write(conversion->targets.items[number], data, words,
                                   words ? conversion->modules->fingerprint : 0, failure);
        conversion->good += stored;
        interruption_release(conversion->good);
    } else {
        failure_prefix(failure, "%s", conversion->events.items[number]);
    }
    free(words);
    return stored;
}

static void convert_event(struct conversion *conversion, size_t number)
{
    const char *name = conversion->events.items[number];
    struct event_data data;
    struct failure failure;
    if (event_load(name, conversion->modules, &data, &failure) && store(conversion, number, &data, &failure)) {
        event_tell_caveats(name, number, data.caveats, &conversion->told);
        if (conversion->compact)
            event_tell_saturation(name, number, event_cells_count_saturated(&data.cells, conversion->modules),
                                  &conversion->told);
        conversion->cells += data.cells.count;
        conversion->points += data.points.count;
    } else {
        message_error("event %zu: %s", number, failure.message);
    }
    event_data_free(&data);
}

static int convert_all(struct conversion *conversion)
{
    size_t count = conversion->events.count;
    int status = names_one_file(conversion->output) ? choose_one_file(conversion) : choose_folder(conversion);
    const struct command_files files = {.more_outputs = conversion->targets.items,
                                        .more_output_count = conversion->targets.count,
                                        .inputs = {conversion->geometry_path},
                                        .events = conversion->events.items,
                                        .event_count = count};
    if (status == EXIT_DONE)
        status = options_check_outputs("convert", &files);
    if (status != EXIT_DONE)
        return status;
    interruption_catch();
    struct progress progress;
    progress_begin(&progress, "events", count);
    for (size_t i = 0; i < count; i++) {
        convert_event(conversion, i);
        progress_step(&progress, i + 1);
    }
    progress_end(&progress);
    message_note("%zu cells and %zu space points from %zu of %zu events", conversion->cells, conversion->points,
                 conversion->good, count);
    return conversion->good == count ? EXIT_DONE : EXIT_BAD_INPUT;
}

static int run(struct conversion conversion, const struct operands *operands)
{
    if (conversion.compact && !conversion.geometry_path)
        return message_usage("convert", "--compact needs --geometry, which lays out the compact form");
    struct failure failure;
    struct module_lookup modules;
    Gbts__Geometry *geometry = NULL;
    if (conversion.geometry_path) {
        geometry = geometry_read(conversion.geometry_path, NULL, &failure);
        if (!geometry)
            return message_error("%s", failure.message);
        modules = module_lookup_of_table(geometry->modules);
        conversion.modules = &modules;
    }
    int status = event_input_list(&conversion.events, operands) ? convert_all(&conversion) : EXIT_BAD_INPUT;
    event_list_free(&conversion.events);
    event_list_free(&conversion.targets);
    geometry_free(geometry);
    return status;
}

int command_convert(int argc, char **argv)
{
    struct conversion conversion = {0};
    const struct command_option options[] = {
        {"output", "FOLDER", "where to write; for one event, also NAME.gbts or - for standard output", .letter = 'o',
         .required = true, .text = &conversion.output},
        {"geometry", "FILE", "check modules and channels against this", .text = &conversion.geometry_path},
        {"compact", NULL, "store 4 bytes a cell, with rounded activations, for that geometry's module table only",
         .flag = &conversion.compact},
    };
    const struct command_syntax syntax = {
        .name = "convert",
        .operands = "EVENT...",
        .min_operands = 1,
        .max_operands = SIZE_MAX,
        .description =
            "Writes an event file for each event, which seed, cluster and bench load far faster than CSV.\n"
            "EVENT is a table of cells or space points, a TrackML or ACTS prefix, a converted file, a folder\n"
            "of those, or - for standard input. It needs no server.\n"
            "An event that fails does not stop the others.",
        .example = "gbtsctl convert --geometry small.geometry -o converted events",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    struct operands operands;
    int status;
    return options_parse(&syntax, argc, argv, &operands, &status) ? run(conversion, &operands) : status;
}
