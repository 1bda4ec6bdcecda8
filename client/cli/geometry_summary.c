#include "client/cli/geometry_summary.h"

#include <inttypes.h>
#include <string.h>

#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/report.h"
#include "client/toolkit/detector/layer_tables.h"
#include "proto/module_table.h"
#include "proto/support/escape.h"

static const struct {
    const char *key, *text;
} acts_warnings[ACTS_WARNINGS] = {
    [ACTS_UNSEGMENTED] = {"modules_without_cells", "have no cells in the digitisation, and give no seeds"},
    [ACTS_NO_GRID] = {"modules_without_grid",
                      "are no planes with a grid of cells in x and y. They give no seeds, and cannot be clustered"},
    [ACTS_UNCOVERED] = {"modules_beyond_cells", "reach beyond their cells: is the digitisation that of this detector?"},
};

static const char *const shape_names[SHAPES] = {"rectangle", "trapezoid", "other plane", "annulus", "disc",
                                                "cylinder",  "cone",      "wire",        "other"};

static void list_volumes(const struct acts_warned_modules *warned, char *text, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < MAX_VOLUMES && used < size; i++)
        if (warned->in_volume[i])
            used += snprintf(text + used, size - used, "%s%zu", used ? ", " : "", i);
}

static void list_shapes(const struct acts_warned_modules *warned, char *text, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < SHAPES && used < size; i++)
        if (warned->of_shape[i] > 0)
            used += snprintf(text + used, size - used, "%s %s %zu", used ? "," : ". By shape:", shape_names[i],
                             warned->of_shape[i]);
}

void geometry_summary_warn(const struct geometry_summary *summary, bool has_geometry)
{
    const struct acts_findings *findings = &summary->findings;
    for (int kind = 0; kind < ACTS_WARNINGS; kind++) {
        const struct acts_warned_modules *warned = &findings->warnings[kind];
        char volumes[MAX_VOLUMES * sizeof ", 4095"], remark[256] = "";
        if (warned->modules == 0)
            continue;
        list_volumes(warned, volumes, sizeof volumes);
        if (kind == ACTS_NO_GRID)
            list_shapes(warned, remark, sizeof remark);
        else if (kind == ACTS_UNCOVERED && has_geometry && summary->seeding_beyond_cells > 0)
            snprintf(remark, sizeof remark, " Seeding layers have %zu of them, so the seeds are in doubt too",
                     summary->seeding_beyond_cells);
        else if (kind == ACTS_UNCOVERED && has_geometry)
            snprintf(remark, sizeof remark, " None of them gives seeds, so only their clusters are in doubt");
        message_note("warning: %zu modules (volume %s) %s%s", warned->modules, volumes, acts_warnings[kind].text,
                     remark);
    }
    if (findings->detray_ids > 0)
        message_note(
            "%zu modules have no id of ACTS in 'source': cells must name them by detray's identifier, and only "
            "the digitisation's entry that names no volume serves them",
            findings->detray_ids);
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

static void tell_learned(const Gbts__Geometry *geometry, const struct geometry_summary *summary)
{
    const struct learning_summary *learned = &summary->learned;
    message_note("learned from %zu tracks; %zu of %zu layers have a mirror image in z", learned->tracks,
                 learned->mirrored_layers, geometry->n_layers);
    if (learning_changes_links(summary->learning))
        message_note("%zu bin pairs became %zu; that will leave about %.3f%% of other tracks' steps without a link",
                     summary->links_before, geometry->n_link_inner, 100 * learned->unlinked_share);
    if (summary->learning->learns_widths)
        message_note("%zu layers got a width table", learned->width_tables);
}

static void tell(const Gbts__Geometry *geometry, const struct geometry_summary *summary, bool lists_layers)
{
    const Gbts__ModuleTable *table = geometry->modules;
    if (summary->learning)
        tell_learned(geometry, summary);
    for (size_t i = 0; lists_layers && i < geometry->n_layers; i++) {
        const Gbts__Layer *layer = geometry->layers[i];
        message_note("%4zu  %-22s %6zu modules, %3" PRIu32 " bins from eta %5.2f to %5.2f%s", i, layer->name,
                     count_modules(table, (int32_t)i), layer->bin_count, layer->eta_min, layer_eta_max(layer),
                     layer->tau_table ? ", own width table" : "");
    }
    message_note("%zu modules, %zu of them in %zu seeding layers; %zu eta bins, %zu layer links, %zu bin pairs",
                 table->n_id, table->n_id - count_modules(table, -1), geometry->n_layers, geometry_bin_count(geometry),
                 geometry_layer_links(geometry), geometry->n_link_inner);
    if (geometry->field == 0)
        message_note("field: none, so tracks are straight and their pT is not measured");
    else
        message_note("field: %g T along +z%s", geometry->field, summary->field_remark);
    if (geometry->field_map)
        message_note("field map: %" PRIu32 " by %" PRIu32 " points in r and z, with that field at the origin",
                     geometry->field_map->r_count, geometry->field_map->z_count);
    if (geometry->beam_pipe)
        message_note("beam pipe: %g radiation lengths at r = %.1f mm", geometry->beam_pipe->material,
                     geometry->beam_pipe->radius);
    if (summary->output)
        message_note("wrote %s: version %016" PRIx64 ", fingerprint %016" PRIx64, summary->output, summary->version,
                     module_table_fingerprint(table));
}

static void report_learned(struct report *report, const struct geometry_summary *summary)
{
    report_number(report, "learned_tracks", (double)summary->learned.tracks);
    report_number(report, "mirrored_layers", (double)summary->learned.mirrored_layers);
    if (learning_changes_links(summary->learning)) {
        report_number(report, "bin_pairs_before", (double)summary->links_before);
        report_number(report, "unlinked_share", summary->learned.unlinked_share);
    }
    if (summary->learning->learns_widths)
        report_number(report, "width_tables", (double)summary->learned.width_tables);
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
        report_number(&item, "eta_max", layer_eta_max(layer));
        report_flag(&item, "has_width_table", layer->tau_table != NULL);
        report_append(report, "layers", &item);
    }
}

static int print_json(const Gbts__Geometry *geometry, const struct geometry_summary *summary, bool lists_layers)
{
    const Gbts__ModuleTable *table = geometry->modules;
    struct report report = {0};
    report_text(&report, "name", geometry->name);
    if (summary->output)
        report_hash(&report, "version", summary->version);
    report_hash(&report, "fingerprint", module_table_fingerprint(table));
    report_number(&report, "field", geometry->field);
    if (geometry->field_map)
        report_number(&report, "field_map_points", (double)geometry->field_map->n_bz);
    if (geometry->beam_pipe) {
        report_number(&report, "beam_pipe", geometry->beam_pipe->material);
        report_number(&report, "beam_pipe_radius", geometry->beam_pipe->radius);
    }
    report_number(&report, "modules", (double)table->n_id);
    report_number(&report, "seeding_modules", (double)(table->n_id - count_modules(table, -1)));
    report_number(&report, "seeding_layers", (double)geometry->n_layers);
    report_number(&report, "eta_bins", (double)geometry_bin_count(geometry));
    report_number(&report, "layer_links", (double)geometry_layer_links(geometry));
    report_number(&report, "bin_pairs", (double)geometry->n_link_inner);
    for (int kind = 0; summary->is_of_acts && kind < ACTS_WARNINGS; kind++)
        report_number(&report, acts_warnings[kind].key, (double)summary->findings.warnings[kind].modules);
    if (summary->is_of_acts)
        report_number(&report, "seeding_modules_beyond_cells", (double)summary->seeding_beyond_cells);
    if (summary->learning)
        report_learned(&report, summary);
    if (lists_layers)
        report_layers(&report, geometry);
    return report_print(&report, true);
}

// As lines on standard error, or as JSON on standard output.
int geometry_summary_print(const Gbts__Geometry *geometry, const struct geometry_summary *summary, bool lists_layers,
                           bool as_json)
{
    if (geometry->n_link_inner == 0)
        message_note("warning: no two layers are linked, so this geometry gives clusters but no seeds");
    if (as_json)
        return print_json(geometry, summary, lists_layers);
    tell(geometry, summary, lists_layers);
    return EXIT_DONE;
}
