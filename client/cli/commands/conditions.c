// gbtsctl conditions: thresholds, shifts and masked channels, as a file for gbtsd.
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/commands/commands.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/learning/learn_shifts.h"
#include "proto/support/escape.h"

struct job {
    const char *geometry, *modules, *masked, *label, *output;
    bool learns, json;
    struct operands events;
};

static void list_shifts(const Gbts__Geometry *geometry, const struct layer_shift *shifts)
{
    message_note("%-24s %9s %9s %9s %9s %9s", "layer", "hits", "shift_u", "spread", "shift_v", "spread");
    for (size_t i = 0; i < geometry->n_layers; i++)
        message_note("%-24s %9zu %9.4f %9.4f %9.4f %9.4f", geometry->layers[i]->name, shifts[i].hits,
                     shifts[i].shift[0], shifts[i].spread[0], shifts[i].shift[1], shifts[i].spread[1]);
}

static void report_shifts(struct report *report, const Gbts__Geometry *geometry, const struct layer_shift *shifts)
{
    for (size_t i = 0; i < geometry->n_layers; i++) {
        struct report layer = {0};
        report_text(&layer, "name", geometry->layers[i]->name);
        report_number(&layer, "hits", (double)shifts[i].hits);
        report_number(&layer, "shift_u", shifts[i].shift[0]);
        report_number(&layer, "spread_u", shifts[i].spread[0]);
        report_number(&layer, "shift_v", shifts[i].shift[1]);
        report_number(&layer, "spread_v", shifts[i].spread[1]);
        report_append(report, "layers", &layer);
    }
}

static int write_results(const struct job *job, const Gbts__Geometry *geometry, const Gbts__Conditions *conditions,
                         const struct layer_shift *shifts)
{
    struct failure failure;
    uint64_t version;
    output_warn_of_name(job->output, "a conditions file");
    if (!conditions_write(job->output, conditions, &version, &failure))
        return message_error("%s", failure.message);
    if (!job->json) {
        if (job->learns)
            list_shifts(geometry, shifts);
        message_note("wrote %s: %zu modules, %zu masked channels, version %016" PRIx64, job->output,
                     conditions->n_module, conditions->n_masked_module, version);
        return EXIT_DONE;
    }
    struct report report = {0};
    report_text(&report, "label", conditions->label);
    report_hash(&report, "version", version);
    report_hash(&report, "fingerprint", conditions->fingerprint);
    report_number(&report, "modules", (double)conditions->n_module);
    report_number(&report, "masked_channels", (double)conditions->n_masked_module);
    if (job->learns)
        report_shifts(&report, geometry, shifts);
    return report_print(&report, true);
}

// Without events, every shift is 0.
static struct layer_shift *learn(const struct job *job, const Gbts__Geometry *geometry, struct failure *failure)
{
    struct event_list list = {0};
    struct layer_shift *shifts = NULL;
    if (event_list_expand(&list, job->events.items, job->events.count, failure)) {
        struct progress progress;
        progress_begin(&progress, "events", list.count);
        shifts =
            learn_shifts(geometry, &(struct true_events){list.items, list.count, progress_step, &progress}, failure);
        progress_end(&progress);
    }
    event_list_free(&list);
    return shifts;
}

static int make_conditions(const struct job *job)
{
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(job->geometry, NULL, &failure);
    struct layer_shift *shifts = geometry ? learn(job, geometry, &failure) : NULL;
    const char *label = job->label ? job->label : "";
    Gbts__Conditions *conditions =
        shifts ? conditions_from_tables(geometry->modules, label, job->modules, job->masked, shifts, &failure) : NULL;
    int status = conditions ? write_results(job, geometry, conditions, shifts) : message_error("%s", failure.message);
    conditions_free(conditions);
    free(shifts);
    geometry_free(geometry);
    return status;
}

int command_conditions(int argc, char **argv)
{
    struct job job = {0};
    const struct command_option options[] = {
        {"geometry", "FILE", "the geometry that they are for", .required = true, .text = &job.geometry},
        {"modules", "FILE", "a table of module and any of threshold, shift_u, shift_v, or traccc's conditions JSON",
         .text = &job.modules},
        {"masked", "CSV", "a table of module, channel0, channel1", .text = &job.masked},
        {"learn-shifts", NULL, "give each layer the mean shift of its true hits in the EVENTs", .flag = &job.learns},
        {"label", "TEXT", "a name for this set, such as a run number", .text = &job.label},
        {"output", "FILE", "the conditions file to write", 'o', .required = true, .text = &job.output},
        {"json", NULL, "print what was written and learned as one JSON object", .flag = &job.json},
    };
    const struct command_syntax syntax = {
        .name = "conditions",
        .operands = "[EVENT...]",
        .max_operands = SIZE_MAX,
        .description =
            "Writes thresholds, shifts in mm and masked channels as a versioned file for gbtsd.\n"
            "A table names a module by its id in a column 'module', or by volume_id, layer_id and module_id.",
        .example = "gbtsctl conditions --geometry detector.geometry --masked hot.csv --label run-7 -o run-7.conditions",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, &job.events, &status))
        return status;
    if (job.label && !text_is_utf8(job.label))
        return message_usage(syntax.name, "--label must be text in UTF-8, and '%s' is not", job.label);
    if (job.learns != (job.events.count > 0))
        return message_usage(syntax.name, "--learn-shifts and events with truth go together");
    if (job.json && is_standard_output(job.output))
        return message_usage(syntax.name, "--json and -o - would both write to standard output");
    if (is_standard_stream(job.modules) && is_standard_stream(job.masked))
        return message_usage(syntax.name, "only one file can come from standard input");
    const struct command_files files = {job.output, .inputs = {job.geometry, job.modules, job.masked},
                                        .events = job.events.items, .event_count = job.events.count};
    status = options_check_outputs(syntax.name, &files);
    return status == EXIT_DONE ? make_conditions(&job) : status;
}
