// gbtsctl geometry: the file that gbtsd serves, from a table of modules or a built-in detector.
#include <inttypes.h>
#include <string.h>

#include "client/cli/commands/commands.h"
#include "client/cli/geometry_summary.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/toolkit/detector/acts_detector.h"
#include "client/toolkit/detector/beam_pipe.h"
#include "client/toolkit/detector/builtin.h"
#include "client/toolkit/detector/detector_reader.h"
#include "client/toolkit/detector/field_map_reader.h"
#include "client/toolkit/detector/layer_tables.h"
#include "client/toolkit/detector/tables_json.h"
#include "client/toolkit/detector/unit_warnings.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/learning/learn.h"
#include "proto/module_table.h"
#include "proto/support/escape.h"

// mm. The short strips of the Open Data Detector are 0.5 mm long, and would just pass for pixels under the usual limit.
#define ACTS_MAX_PITCH 0.45

struct job {
    const char *table, *builtin, *from; // one of them is the source
    const char *digitization, *tables, *name, *field_map;
    const char *output, *exported;
    bool field_given, pitch_given, shape_given, z0_given, min_layers_given, activation_given;
    bool lists_layers, json, pipe_given;
    double thickness, pipe_material, pipe_radius;
    struct derivation derivation;
    struct learning learning;
    struct operands events;
};

static bool read_modules(const struct job *job, struct module_list *list, struct geometry_summary *summary,
                         struct failure *failure)
{
    if (job->builtin)
        return builtin_modules(job->builtin, list, failure);
    if (!job->digitization)
        return detector_read(job->table, list, failure);
    const struct acts_source source = {job->table, job->digitization, job->thickness};
    summary->is_of_acts = acts_detector_read(&source, list, &summary->findings, failure);
    return summary->is_of_acts;
}

// Either way the caller frees *list.
static Gbts__Geometry *open_source(const struct job *job, struct module_list *list, struct geometry_summary *summary,
                                   struct failure *failure)
{
    if (job->from)
        return geometry_read(job->from, NULL, failure);
    if (!read_modules(job, list, summary, failure))
        return NULL;
    const char *source = job->builtin ? job->builtin : job->table;
    warn_of_units(list, source);
    Gbts__Geometry *geometry = geometry_derive(list, &job->derivation, failure);
    if (!geometry)
        failure_prefix(failure, "%s", source);
    return geometry;
}

static size_t count_seeding_beyond_cells(const struct module_list *list, const Gbts__ModuleTable *table)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count +=
            list->modules[i].reaches_beyond_cells && table->layer[module_table_find(table, list->modules[i].id)] >= 0;
    return count;
}

// Links name bins by number, so they go stale when a layer's bins are edited.
static bool load_tables(const struct job *job, Gbts__Geometry *geometry, struct failure *failure)
{
    size_t missing;
    if (!tables_load(job->tables, &job->derivation, geometry, &missing, failure))
        return false;
    if (missing > 0)
        message_note("warning: %s lacks %zu bin pairs that tracks from the beam can cross. If you changed bins and did "
                     "not mean to drop links, set \"links\": \"derive\"",
                     job->tables, missing);
    return true;
}

static bool learn(const struct job *job, Gbts__Geometry *geometry, struct geometry_summary *summary,
                  struct failure *failure)
{
    summary->learning = &job->learning;
    summary->links_before = geometry->n_link_inner;
    struct event_list list = {0};
    bool ok = event_list_expand(&list, job->events.items, job->events.count, failure);
    if (ok) {
        struct progress progress;
        const struct true_events events = {list.items, list.count, progress_step, &progress};
        progress_begin(&progress, "events", list.count);
        ok = geometry_learn(geometry, &job->learning, &events, &summary->learned, failure);
        progress_end(&progress);
    }
    event_list_free(&list);
    return ok;
}

// A table of modules has no field, and a wrong one scales every pT without any other sign.
static void warn_of_assumed_field(const struct job *job)
{
    if (job->table && !job->tables && !job->field_given && !job->field_map)
        message_note("warning: --field was not given, so the default of %g T is assumed", job->derivation.field);
}

// Links are derived for the field, so the map is read first.
static bool read_map(struct job *job, Gbts__FieldMap **map, struct failure *failure)
{
    if (!(*map = field_map_read(job->field_map, failure)))
        return false;
    if (job->field_given && !field_map_agrees(*map, job->derivation.field))
        return FAILED(failure, "--field is %g, but %s has %g T at the origin: leave --field out", job->derivation.field,
                      job->field_map, field_map_centre(*map));
    job->derivation.field = field_map_centre(*map);
    return true;
}

// The geometry takes a new map over.
static bool add_map_and_pipe(const struct job *job, Gbts__FieldMap **map, Gbts__Geometry *geometry,
                             struct failure *failure)
{
    bool gets_first_map = *map && !geometry->field_map;
    if (*map)
        field_map_install(geometry, *map);
    *map = NULL;
    if (geometry->field_map && !field_map_suits(geometry, job->field_map ? job->field_map : job->from, failure))
        return false;
    return !(job->pipe_given || job->pipe_radius > 0 || gets_first_map) ||
           beam_pipe_set(geometry, job->pipe_given ? job->pipe_material : NAN, job->pipe_radius, failure);
}

static int make_geometry(struct job *job)
{
    struct failure failure;
    bool has_builtin_field = job->builtin && !job->tables && !job->field_given && !job->field_map;
    struct geometry_summary summary = {.output = job->output,
                                       .field_remark = has_builtin_field ? ", this detector's default" : ""};
    struct module_list list = {0};
    Gbts__FieldMap *map = NULL;
    Gbts__Geometry *geometry =
        !job->field_map || read_map(job, &map, &failure) ? open_source(job, &list, &summary, &failure) : NULL;
    bool has_layers = geometry && (!job->tables || load_tables(job, geometry, &failure));
    if (has_layers) {
        summary.seeding_beyond_cells = count_seeding_beyond_cells(&list, geometry->modules);
        warn_of_assumed_field(job);
    }
    module_list_free(&list);
    if (summary.is_of_acts)
        geometry_summary_warn(&summary, has_layers);
    bool done = has_layers && add_map_and_pipe(job, &map, geometry, &failure) &&
                (job->events.count == 0 || learn(job, geometry, &summary, &failure)) &&
                (!job->exported || tables_export(job->exported, geometry, &failure)) &&
                (!job->output || geometry_write(job->output, geometry, &summary.version, &failure));
    int status = done ? geometry_summary_print(geometry, &summary, job->lists_layers, job->json)
                      : message_error("%s", failure.message);
    field_map_free(map);
    geometry_free(geometry);
    return status;
}

static bool parse(int argc, char **argv, struct job *job, int *status)
{
    struct derivation *settings = &job->derivation;
    struct learning *learning = &job->learning;
    bool *shape = &job->shape_given;
    const struct command_option options[] = {
        {"output", "FILE", "the geometry file to write", 'o', .text = &job->output},
        {"digitization", "JSON", "the cells of a detector of ACTS or traccc; --max-pitch is then 0.45",
         .text = &job->digitization},
        {"thickness", "MM", "of the sensors whose digitisation gives none; 0: as in DETECTOR",
         .number = &job->thickness, .max = 10},
        {"builtin", BUILTIN_SMALL "|" BUILTIN_INCLINED "|" BUILTIN_STRIPS, "a built-in detector in place of a table",
         .text = &job->builtin},
        {"from", "FILE", "a geometry file in place of a table", .text = &job->from},
        {"name", "TEXT", "what servers call this geometry", .text = &job->name, .given = shape},
        {"field", "TESLA", "the magnetic field along +z; 0 for none", .number = &settings->field, .min = -MAX_FIELD,
         .max = MAX_FIELD, .given = &job->field_given},
        {"field-map", "FILE", "rows of r z Br Bz, in mm and tesla", .text = &job->field_map},
        {"beam-pipe", "X0", "its radiation lengths. Without this or a field map there is none",
         .number = &job->pipe_material, .max = 1, .given = &job->pipe_given},
        {"beam-pipe-radius", "MM", "0: just inside the first layer", .number = &job->pipe_radius, .max = 1000},
        {"z0", "MM", "link for tracks that start within this |z|", .number = &settings->z0, .max = 2000,
         .given = &job->z0_given},
        {"max-pitch", "MM", "modules with coarser cells give no seeds", .number = &settings->max_pitch, .min = 0.001,
         .max = 1000, .given = &job->pitch_given},
        {"layer-gap", "MM", "modules this near in r-z share a layer", .number = &settings->layer_gap, .min = 0.1,
         .max = 1000, .given = shape},
        {"eta-bin-width", "ETA", "about how wide the bins are", .number = &settings->eta_bin_width, .min = 0.05,
         .max = 10, .given = shape},
        {"min-layers", "N", "link past a missed layer where a track keeps this many", .integer = &settings->min_layers,
         .min = 2, .max = 100, .given = &job->min_layers_given},
        {"material", "X0", "radiation lengths of a layer", .number = &settings->material, .max = 1, .given = shape},
        {"max-activation", "VALUE", "the largest that the compact form must hold", .number = &settings->max_activation,
         .min = 1e-9, .max = 1e12, .given = &job->activation_given},
        {"charge-bits", "N", "of the read-out chip's charge, which then saturates at --max-activation",
         .integer = &settings->charge_bits, .min = 1, .max = MAX_CODE_BITS},
        {"export-tables", "JSON", "write the layers, bins and links in a form to edit", .text = &job->exported},
        {"tables", "JSON", "take the name, field, layers, bins and links from this file", .text = &job->tables},
        {"prune-links", NULL, "drop the links that the EVENTs' true tracks do not use",
         .flag = &learning->prunes_links},
        {"learn-links", NULL, "replace the links by those that they use", .flag = &learning->learns_links},
        {"learn-widths", NULL, "learn the slopes that each width of cluster allows", .flag = &learning->learns_widths},
        {"learn-min-pt", "MEV", "learn from the particles above this", .number = &learning->min_pt, .min = 50,
         .max = 1e5},
        {"link-margin", "ETA", "also link the bins this near to a true hit", .number = &learning->link_margin,
         .max = 2},
        {"tau-margin", "SHARE", "widen each learned range by this share of 1 + |tau|", .number = &learning->tau_margin,
         .max = 1},
        {"list", NULL, "list the layers", .flag = &job->lists_layers},
        {"json", NULL, "print the summary and the list as one JSON object", .flag = &job->json},
    };
    const struct command_syntax syntax = {
        .name = "geometry",
        .operands = "[DETECTOR] [EVENT...]",
        .max_operands = SIZE_MAX,
        .description =
            "Derives seeding layers, eta bins and links from where the modules are, and writes the file that "
            "gbtsd serves.\n"
            "DETECTOR is TrackML's table or, with --digitization, the JSON of detray or ACTS, or ACTS's table.\n"
            "traccc's conditions JSON goes to gbtsctl conditions --modules.\n"
            "Layers and links can be exported, edited and loaded again, or learned from events with truth.",
        .example = "gbtsctl geometry detectors.csv.gz --field 2 -o detector.geometry",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return options_parse(&syntax, argc, argv, &job->events, status);
}

static bool differs_in_links(const struct derivation *settings)
{
    struct derivation defaults = derivation_defaults();
    return settings->z0 != defaults.z0 || settings->min_layers != defaults.min_layers;
}

// NULL when the options go together.
static const char *find_conflict(const struct job *job)
{
    const struct learning *learning = &job->learning;
    bool learns_links = learning_changes_links(learning);
    if ((job->table != NULL) + (job->builtin != NULL) + (job->from != NULL) != 1)
        return "give one of a table of modules, --builtin NAME and --from FILE";
    if (!job->output && !job->exported && !job->lists_layers && !job->json)
        return "give --output, --export-tables, --list or --json";
    if (job->digitization && !job->table)
        return "--digitization goes with a table of modules, or the JSON of detray or ACTS";
    if (job->thickness > 0 && !job->digitization)
        return "--thickness goes with --digitization";
    if (is_standard_stream(job->table) + is_standard_stream(job->digitization) + is_standard_stream(job->tables) +
            is_standard_stream(job->field_map) >
        1)
        return "only one file can come from standard input";
    if (job->json + is_standard_output(job->exported) + is_standard_output(job->output) > 1)
        return "only one of --json, --export-tables and --output can write to standard output";
    if (job->exported && job->output && strcmp(job->exported, job->output) == 0 &&
        strcmp(job->output, "/dev/null") != 0)
        return "--export-tables and --output name the same file";
    if (learning->prunes_links && learning->learns_links)
        return "--prune-links and --learn-links exclude each other";
    if ((learns_links || learning->learns_widths) != (job->events.count > 0))
        return "events with truth go together with --prune-links, --learn-links or --learn-widths";
    if ((job->from || job->tables) && (job->shape_given || job->pitch_given || job->field_given))
        return "with --from or --tables, the file decides the name, field, layers, bins and material";
    if (job->from &&
        (job->derivation.charge_bits || job->derivation.max_activation != derivation_defaults().max_activation))
        return "with --from, the file decides the compact form";
    if (job->from && !job->tables && !learns_links && differs_in_links(&job->derivation))
        return "with --from, the file decides the links";
    if (field_is_too_weak(job->derivation.field))
        return "--field must be 0, or have a size of at least 0.1 tesla";
    return NULL;
}

// These options do nothing here. They are no error, as existing scripts may pass them.
static void warn_of_idle_options(const struct job *job)
{
    if (job->from && job->activation_given)
        message_note("warning: --max-activation has no effect with --from: the file decides the compact form");
    if (!job->from || job->tables)
        return;
    if (job->z0_given || (job->min_layers_given && !learning_changes_links(&job->learning)))
        message_note("warning: %s has no effect with --from, which derives no links. To derive them anew, give "
                     "--tables with \"links\": \"derive\"",
                     job->z0_given ? "--z0" : "--min-layers");
}

// An output may replace the input of its own kind, which is an edit in place, but not that of the other kind.
static int check_output(const struct job *job, const char *output, const char *of_other_kind)
{
    const struct command_files files = {output,
                                        .inputs = {of_other_kind, job->table, job->digitization, job->field_map},
                                        .events = job->events.items, .event_count = job->events.count};
    return options_check_outputs("geometry", &files);
}

int command_geometry(int argc, char **argv)
{
    struct job job = {
        .derivation = derivation_defaults(), .learning = learning_defaults(), .pipe_material = USUAL_BEAM_PIPE};
    int status;
    if (!parse(argc, argv, &job, &status))
        return status;
    if (!job.builtin && !job.from && job.events.count > 0) {
        job.table = *job.events.items++;
        job.events.count--;
    }
    if (job.name && !text_is_utf8(job.name))
        return message_usage("geometry", "--name must be text in UTF-8, and '%s' is not", job.name);
    const char *conflict = find_conflict(&job);
    if (conflict)
        return message_usage("geometry", "%s", conflict);
    if (check_output(&job, job.output, job.tables) != EXIT_DONE ||
        check_output(&job, job.exported, job.from) != EXIT_DONE)
        return EXIT_USAGE;
    warn_of_idle_options(&job);
    output_warn_of_name(job.output, "a geometry file");
    output_warn_of_name(job.exported, "plain JSON");

    if (job.digitization && !job.pitch_given)
        job.derivation.max_pitch = ACTS_MAX_PITCH;
    if (job.builtin && !job.pitch_given)
        job.derivation.max_pitch = builtin_derivation(job.builtin).max_pitch;
    if (job.builtin && !job.field_given)
        job.derivation.field = builtin_derivation(job.builtin).field;
    if (job.name || job.builtin)
        job.derivation.name = job.name ? job.name : job.builtin;
    job.learning.min_layers = job.derivation.min_layers;
    return make_geometry(&job);
}
