#include "client/cli/commands/geometry_report.h"

#include <inttypes.h>

#include "client/cli/detector/derive.h"
#include "client/cli/detector/layer_tables.h"
#include "client/cli/message.h"
#include "client/cli/report_list.h"
#include "proto/module_table.h"

static const struct {
    const char *key, *text;
} doubts[ACTS_DOUBTS] = {
    [ACTS_UNSEGMENTED] = {"modules_without_cells", "have no cells in the digitisation, and give no seeds"},
    [ACTS_NO_GRID] = {"modules_without_grid",
                      "are no planes with a grid of cells in x and y. They give no seeds, and cannot be clustered"},
    [ACTS_UNCOVERED] = {"modules_beyond_cells", "reach beyond their cells: is the digitisation that of this detector?"},
};

void geometry_warn_of(const struct acts_findings *findings)
{
    for (int kind = 0; kind < ACTS_DOUBTS; kind++) {
        const struct acts_doubted *doubted = &findings->doubted[kind];
        char volumes[(UINT8_MAX + 1) * sizeof ", 255"];
        size_t used = 0;
        for (size_t i = 0; i < sizeof doubted->in_volume; i++)
            if (doubted->in_volume[i])
                used += snprintf(volumes + used, sizeof volumes - used, "%s%zu", used ? ", " : "", i);
        if (used > 0)
            message_note("warning: %zu modules (volume %s) %s", doubted->modules, volumes, doubts[kind].text);
    }
    if (findings->has_old_ids)
        message_note("the ids have ACTS's older layout: in other tables, name these modules by id, not by volume_id, "
                     "layer_id and module_id");
}

static size_t count_modules(const Gbts__ModuleTable *table, int32_t layer)
{
    size_t count = 0;
    for (size_t i = 0; i < table->n_id; i++)
        count += table->layer[i] == layer;
    return count;
}

static double eta_max(const Gbts__Layer *layer)
{
    return layer->eta_min + (double)layer->bin_count * layer->eta_bin_width;
}

static bool changes_links(const struct learning *learning)
{
    return learning->prunes_links || learning->learns_links;
}

static void tell_lessons(const Gbts__Geometry *geometry, const struct geometry_facts *facts)
{
    const struct lessons *lessons = &facts->lessons;
    message_note("learned from %zu tracks; %zu of %zu layers have a mirror image in z", lessons->tracks,
                 lessons->mirrored_layers, geometry->n_layers);
    if (changes_links(facts->learning))
        message_note("%zu bin pairs became %zu; that will leave about %.3f%% of other tracks' steps without a link",
                     facts->links_before, geometry->n_link_inner, 100 * lessons->unlinked_share);
    if (facts->learning->learns_widths)
        message_note("%zu layers got a width table", lessons->width_tables);
}

static void tell(const Gbts__Geometry *geometry, const struct geometry_facts *facts, bool lists_layers)
{
    const Gbts__ModuleTable *table = geometry->modules;
    if (facts->learning)
        tell_lessons(geometry, facts);
    for (size_t i = 0; lists_layers && i < geometry->n_layers; i++) {
        const Gbts__Layer *layer = geometry->layers[i];
        message_note("%4zu  %-22s %6zu modules, %3" PRIu32 " bins from eta %5.2f to %5.2f%s", i, layer->name,
                     count_modules(table, (int32_t)i), layer->bin_count, layer->eta_min, eta_max(layer),
                     layer->tau_table ? ", own width table" : "");
    }
    message_note("%zu modules, %zu of them in %zu seeding layers; %zu eta bins, %zu layer links, %zu bin pairs",
                 table->n_id, table->n_id - count_modules(table, -1), geometry->n_layers, geometry_bin_count(geometry),
                 geometry_layer_links(geometry), geometry->n_link_inner);
    if (facts->output)
        message_note("wrote %s: version %016" PRIx64 ", fingerprint %016" PRIx64, facts->output, facts->version,
                     module_table_fingerprint(table));
}

static void report_lessons(struct report *report, const struct geometry_facts *facts)
{
    report_number(report, "learned_tracks", (double)facts->lessons.tracks);
    report_number(report, "mirrored_layers", (double)facts->lessons.mirrored_layers);
    if (changes_links(facts->learning)) {
        report_number(report, "bin_pairs_before", (double)facts->links_before);
        report_number(report, "unlinked_share", facts->lessons.unlinked_share);
    }
    if (facts->learning->learns_widths)
        report_number(report, "width_tables", (double)facts->lessons.width_tables);
}

static void report_layers(struct report *report, const Gbts__Geometry *geometry)
{
    for (size_t i = 0; i < geometry->n_layers; i++) {
        const Gbts__Layer *layer = geometry->layers[i];
        struct report item = {0};
        report_text(&item, "name", layer->name);
        report_number(&item, "modules", (double)count_modules(geometry->modules, (int32_t)i));
        report_number(&item, "eta_bins", layer->bin_count);
        report_number(&item, "eta_min", layer->eta_min);
        report_number(&item, "eta_max", eta_max(layer));
        report_flag(&item, "has_width_table", layer->tau_table != NULL);
        report_append(report, "layers", &item);
    }
}

static int print_json(const Gbts__Geometry *geometry, const struct geometry_facts *facts, bool lists_layers)
{
    const Gbts__ModuleTable *table = geometry->modules;
    struct report report = {0};
    report_text(&report, "name", geometry->name);
    if (facts->output)
        report_hash(&report, "version", facts->version);
    report_hash(&report, "fingerprint", module_table_fingerprint(table));
    report_number(&report, "field", geometry->field);
    report_number(&report, "modules", (double)table->n_id);
    report_number(&report, "seeding_modules", (double)(table->n_id - count_modules(table, -1)));
    report_number(&report, "seeding_layers", (double)geometry->n_layers);
    report_number(&report, "eta_bins", (double)geometry_bin_count(geometry));
    report_number(&report, "layer_links", (double)geometry_layer_links(geometry));
    report_number(&report, "bin_pairs", (double)geometry->n_link_inner);
    for (int kind = 0; facts->is_of_acts && kind < ACTS_DOUBTS; kind++)
        report_number(&report, doubts[kind].key, (double)facts->findings.doubted[kind].modules);
    if (facts->learning)
        report_lessons(&report, facts);
    if (lists_layers)
        report_layers(&report, geometry);
    return report_print(&report, true);
}

int geometry_report(const Gbts__Geometry *geometry, const struct geometry_facts *facts, bool lists_layers, bool as_json)
{
    if (geometry->n_link_inner == 0)
        message_note("warning: no two layers are linked, so this geometry gives clusters but no seeds");
    if (as_json)
        return print_json(geometry, facts, lists_layers);
    tell(geometry, facts, lists_layers);
    return EXIT_DONE;
}
