// gbtsctl geometry: the file that gbtsd serves, from a table of modules or a built-in detector.
#include <math.h>
#include <string.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/geometry_report.h"
#include "client/cli/detector/builtin.h"
#include "client/cli/detector/detector_reader.h"
#include "client/cli/detector/tables_json.h"
#include "client/cli/files/event_files.h"
#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/cli/progress.h"

// mm. The short strips of the Open Data Detector are 0.5 mm long, and would just pass for pixels under the usual limit.
#define ACTS_MAX_PITCH 0.45

struct order {
    const char *table, *builtin, *from; // one of them is the source
    const char *digitization, *tables, *name;
    const char *output, *exported;
    bool field_given, pitch_given, shape_given, lists_layers, json;
    struct derivation derivation;
    struct learning learning;
    struct operands events;
};

static bool read_modules(const struct order *order, struct module_list *list, struct geometry_facts *facts,
                         struct failure *failure)
{
    if (order->builtin)
        return builtin_modules(order->builtin, list, failure);
    if (!order->digitization)
        return detector_read(order->table, list, failure);
    if (!acts_detector_read(order->table, order->digitization, list, &facts->findings, failure))
        return false;
    geometry_warn_of(&facts->findings);
    return true;
}

static Gbts__Geometry *open_source(const struct order *order, struct geometry_facts *facts, struct failure *failure)
{
    if (order->from)
        return geometry_read(order->from, NULL, failure);
    struct module_list list;
    if (!read_modules(order, &list, facts, failure))
        return NULL;
    Gbts__Geometry *geometry = geometry_derive(&list, &order->derivation, failure);
    module_list_free(&list);
    if (!geometry)
        failure_prefix(failure, "%s", order->builtin ? order->builtin : order->table);
    return geometry;
}

// Links name bins by number, so they go stale when a layer's bins are edited.
static bool load_tables(const struct order *order, Gbts__Geometry *geometry, struct failure *failure)
{
    size_t missing;
    if (!tables_load(order->tables, &order->derivation, geometry, &missing, failure))
        return false;
    if (missing > 0)
        message_note("warning: %s lacks %zu bin pairs that tracks from the beam can cross. If you changed bins and did "
                     "not mean to drop links, set \"links\": \"derive\"",
                     order->tables, missing);
    return true;
}

static bool learn(const struct order *order, Gbts__Geometry *geometry, struct geometry_facts *facts,
                  struct failure *failure)
{
    facts->learning = &order->learning;
    facts->links_before = geometry->n_link_inner;
    struct event_list list = {0};
    bool ok = event_list_expand(&list, order->events.items, order->events.count, failure);
    if (ok) {
        struct progress progress;
        const struct true_events events = {list.items, list.count, progress_step, &progress};
        progress_begin(&progress, "events", list.count);
        ok = geometry_learn(geometry, &order->learning, &events, &facts->lessons, failure);
        progress_end(&progress);
    }
    event_list_free(&list);
    return ok;
}

static int make_geometry(const struct order *order)
{
    struct failure failure;
    struct geometry_facts facts = {.output = order->output, .is_of_acts = order->digitization != NULL};
    Gbts__Geometry *geometry = open_source(order, &facts, &failure);
    bool done = geometry && (!order->tables || load_tables(order, geometry, &failure)) &&
                (order->events.count == 0 || learn(order, geometry, &facts, &failure)) &&
                (!order->exported || tables_export(order->exported, geometry, &failure)) &&
                (!order->output || geometry_write(order->output, geometry, &facts.version, &failure));
    int status = done ? geometry_report(geometry, &facts, order->lists_layers, order->json)
                      : message_error("%s", failure.message);
    geometry_free(geometry);
    return status;
}

static bool parse(int argc, char **argv, struct order *order, int *status)
{
    struct derivation *settings = &order->derivation;
    struct learning *learning = &order->learning;
    bool *shape = &order->shape_given;
    const struct command_option options[] = {
        {"output", "FILE", "the geometry file to write", 'o', .text = &order->output},
        {"digitization", "JSON", "the cells of a table that ACTS or traccc wrote; --max-pitch is then 0.45",
         .text = &order->digitization},
        {"builtin", "NAME", "a built-in detector in place of a table: " BUILTIN_NAMES, .text = &order->builtin},
        {"from", "FILE", "a geometry file in place of a table", .text = &order->from},
        {"name", "TEXT", "what servers call this geometry", .text = &order->name, .given = shape},
        {"field", "TESLA", "the magnetic field along +z", .number = &settings->field, .min = -MAX_FIELD,
         .max = MAX_FIELD, .given = &order->field_given},
        {"z0", "MM", "link for tracks that start within this |z|", .number = &settings->z0, .max = 2000},
        {"max-pitch", "MM", "modules with coarser cells give no seeds", .number = &settings->max_pitch, .min = 0.001,
         .max = 1000, .given = &order->pitch_given},
        {"layer-gap", "MM", "modules this near in r-z share a layer", .number = &settings->layer_gap, .min = 0.1,
         .max = 1000, .given = shape},
        {"eta-bin-width", "ETA", "about how wide the bins are", .number = &settings->eta_bin_width, .min = 0.05,
         .max = 10, .given = shape},
        {"min-layers", "N", "link past a missed layer where a track keeps this many", .integer = &settings->min_layers,
         .min = 2, .max = 100},
        {"material", "X0", "radiation lengths of a layer", .number = &settings->material, .max = 1, .given = shape},
        {"max-activation", "VALUE", "the largest that the compact form must hold", .number = &settings->max_activation,
         .min = 1e-9, .max = 1e12},
        {"export-tables", "JSON", "write the layers, bins and links in a form to edit", .text = &order->exported},
        {"tables", "JSON", "take the name, field, layers, bins and links from this file", .text = &order->tables},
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
        {"list", NULL, "list the layers", .flag = &order->lists_layers},
        {"json", NULL, "print the summary and the list as one JSON object", .flag = &order->json},
    };
    const struct command_syntax syntax = {
        "geometry",
        "[DETECTORS.csv[.gz]] [EVENT...]",
        0,
        SIZE_MAX,
        "Derives seeding layers, eta bins and links from a table of modules, and writes the file that gbtsd serves.\n"
        "The table is TrackML's, or ACTS's together with --digitization.\n"
        "Layers and links can be exported, edited and loaded again, or learned from events with truth.",
        "gbtsctl geometry detectors.csv.gz --field 2 -o detector.geometry",
        options,
        COUNT_OF(options)};
    return options_parse(&syntax, argc, argv, &order->events, status);
}

static bool differs_in_links(const struct derivation *settings)
{
    struct derivation defaults = derivation_defaults();
    return settings->z0 != defaults.z0 || settings->min_layers != defaults.min_layers;
}

static bool is_standard_stream(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

// NULL when the options go together.
static const char *find_conflict(const struct order *order)
{
    const struct learning *learning = &order->learning;
    bool learns_links = learning->prunes_links || learning->learns_links;
    if ((order->table != NULL) + (order->builtin != NULL) + (order->from != NULL) != 1)
        return "give one of a table of modules, --builtin NAME and --from FILE";
    if (!order->output && !order->exported && !order->lists_layers && !order->json)
        return "give --output, --export-tables, --list or --json";
    if (order->digitization && !order->table)
        return "--digitization goes with a table of modules";
    if (is_standard_stream(order->table) + is_standard_stream(order->digitization) + is_standard_stream(order->tables) >
        1)
        return "only one file can come from standard input";
    if (order->json && is_standard_stream(order->exported))
        return "--json and --export-tables cannot both write to standard output";
    if (learning->prunes_links && learning->learns_links)
        return "--prune-links and --learn-links exclude each other";
    if ((learns_links || learning->learns_widths) != (order->events.count > 0))
        return "events with truth go together with --prune-links, --learn-links or --learn-widths";
    if ((order->from || order->tables) && (order->shape_given || order->pitch_given || order->field_given))
        return "with --from or --tables, the file decides the name, field, layers, bins and material";
    if (order->from && order->derivation.max_activation != derivation_defaults().max_activation)
        return "with --from, the file decides the compact form";
    if (order->from && !order->tables && !learns_links && differs_in_links(&order->derivation))
        return "with --from, the file decides the links";
    if (fabs(order->derivation.field) < MIN_FIELD - 1e-6)
        return "--field must have a size of at least 0.1 tesla";
    return NULL;
}

int command_geometry(int argc, char **argv)
{
    struct order order = {.derivation = derivation_defaults(), .learning = learning_defaults()};
    int status;
    if (!parse(argc, argv, &order, &status))
        return status;
    if (!order.builtin && !order.from && order.events.count > 0) {
        order.table = *order.events.items++;
        order.events.count--;
    }
    const char *conflict = find_conflict(&order);
    if (conflict)
        return message_usage("geometry", "%s", conflict);

    if (order.digitization && !order.pitch_given)
        order.derivation.max_pitch = ACTS_MAX_PITCH;
    if (order.builtin && !order.field_given)
        order.derivation.field = builtin_derivation(order.builtin).field;
    if (order.name || order.builtin)
        order.derivation.name = order.name ? order.name : order.builtin;
    order.learning.min_layers = order.derivation.min_layers;
    return make_geometry(&order);
}
