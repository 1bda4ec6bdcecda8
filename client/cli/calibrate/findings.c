#include "client/cli/calibrate/findings.h"

#include <inttypes.h>

#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/report.h"

enum {
    LISTED_FAULTS = 10 // of each kind, in the text
};

static const char *const fault_names[FAULT_KINDS] = {"hot_modules", "dead_modules", "hot_channels", "dead_channels"};

static bool is_of_channels(enum fault_kind kind)
{
    return kind == HOT_CHANNEL || kind == DEAD_CHANNEL;
}

static uint64_t module_of(const struct findings *findings, const struct fault *fault)
{
    return findings->geometry->modules->id[KEY_MODULE(fault->key)];
}

void findings_warn(const struct findings *findings)
{
    const struct outcome *outcome = &findings->outcome;
    const struct detector_values *values = &outcome->values;
    if (outcome->costly_events)
        message_note("warning: %zu events were beyond the server's limit on work or memory, and gave no tracks",
                     outcome->costly_events);
    for (size_t i = 0; i < findings->faults.silent_layer_count; i++)
        message_note(
            "warning: layer %s has no hit in any event. If it is off, give its modules a threshold of inf with "
            "'gbtsctl conditions'",
            findings->geometry->layers[findings->faults.silent_layers[i]]->name);
    if (!is_measured(values->beam[0])) {
        message_note(
            "warning: too few tracks: %zu were found, and %d must come from one beam. The beam and the layers' "
            "values are left alone",
            outcome->tracks, MIN_TRACKS);
        return;
    }
    for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++) {
        size_t left = 0;
        for (size_t i = 0; i < values->layer_count; i++)
            left += !is_measured(values->layers[i].of[quantity]);
        if (left)
            message_note("%s is left alone in %zu of %zu layers: too few tracks%s", layer_quantities[quantity].name,
                         left, values->layer_count, quantity == LENGTH_SPREAD ? " with cluster shapes" : "");
    }
    if (!is_measured(values->seeds_per_node))
        message_note("seeds_per_node is left alone: too few tracks");
    if (!outcome->is_settled)
        message_note("warning: the values had not settled after %zu passes. Check the field and the geometry, or give "
                     "quieter events",
                     findings->passes);
}

static void write_estimate(FILE *file, struct estimate estimate, int decimals, int width)
{
    char text[96] = "left alone";
    if (is_measured(estimate))
        snprintf(text, sizeof text, "%.*f +- %.*f", decimals, estimate.value, decimals, estimate.error);
    fprintf(file, " %*s", width, text);
}

static void write_value(FILE *file, const char *name, struct estimate estimate, const char *unit)
{
    fprintf(file, "%-15s", name);
    write_estimate(file, estimate, 4, 0);
    fprintf(file, "%s\n", is_measured(estimate) ? unit : "");
}

static void write_layers(FILE *file, const struct findings *findings)
{
    const struct detector_values *values = &findings->outcome.values;
    fprintf(file, "\n%7s %18s %18s %18s %18s  layer\n", "hits", "error_across, mm", "error_along, mm", "material, X0",
            "length_spread");
    for (size_t i = 0; i < values->layer_count; i++) {
        fprintf(file, "%7zu", values->layers[i].hits);
        for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++)
            write_estimate(file, values->layers[i].of[quantity], quantity == LENGTH_SPREAD ? 2 : 4, 18);
        fputs("  ", file);
        write_escaped(file, findings->geometry->layers[i]->name);
        fputc('\n', file);
    }
}

static void write_faults(FILE *file, const struct findings *findings, enum fault_kind kind)
{
    const struct fault_list *list = &findings->faults.of[kind];
    fprintf(file, "%-15s %zu; the events suffice for %zu of %zu modules\n", fault_names[kind], list->count,
            list->tested_modules, findings->faults.live_modules);
    for (size_t i = 0; i < list->count && i < LISTED_FAULTS; i++) {
        const struct fault *fault = &list->items[i];
        fprintf(file, "  module %" PRIu64, module_of(findings, fault));
        if (is_of_channels(kind))
            fprintf(file, ", channel %" PRIu32 ",%" PRIu32, KEY_CHANNEL0(fault->key), KEY_CHANNEL1(fault->key));
        fprintf(file, ": %.0f hits, where %.3g are usual\n", fault->seen, fault->usual);
    }
    if (list->count > LISTED_FAULTS)
        fprintf(file, "  and %zu more, which --json lists\n", list->count - LISTED_FAULTS);
}

static int print_text(const struct findings *findings)
{
    const struct outcome *outcome = &findings->outcome;
    struct output output;
    output_open(&output, NULL);
    FILE *file = output.file;
    fprintf(file, "%-15s %zu\n", "events", findings->events);
    fprintf(file, "%-15s %zu from %zu events, after %zu passes\n", "tracks", outcome->tracks, outcome->track_events,
            findings->passes);
    write_value(file, "beam_x", outcome->values.beam[0], " mm");
    write_value(file, "beam_y", outcome->values.beam[1], " mm");
    write_value(file, "beam_spread", outcome->values.beam_spread, " mm");
    write_value(file, "seeds_per_node", outcome->values.seeds_per_node, "");
    if (is_measured(outcome->values.beam[0]))
        write_layers(file, findings);
    fputc('\n', file);
    for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        write_faults(file, findings, kind);
    if (!output_close(&output))
        return EXIT_BAD_INPUT;
    message_note("wrote %s, version %016" PRIx64 ": give it to gbtsd as --conditions", findings->output,
                 findings->version);
    return EXIT_DONE;
}

// Both are null for a value that was left alone.
static void report_estimate(struct report *report, const char *name, struct estimate estimate)
{
    char error_name[64];
    snprintf(error_name, sizeof error_name, "%s_uncertainty", name);
    report_number(report, name, is_measured(estimate) ? estimate.value : NAN);
    report_number(report, error_name, estimate.error);
}

static void report_faults(struct report *report, const struct findings *findings, enum fault_kind kind)
{
    const struct fault_list *list = &findings->faults.of[kind];
    char name[64];
    snprintf(name, sizeof name, "tested_for_%s", fault_names[kind]);
    report_number(report, name, (double)list->tested_modules);
    report_list(report, fault_names[kind]);
    for (const struct fault *fault = list->items; list->count && fault < list->items + list->count; fault++) {
        struct report item = {0};
        // As text, since readers of JSON round numbers that large.
        snprintf(name, sizeof name, "%" PRIu64, module_of(findings, fault));
        report_text(&item, "module", name);
        if (is_of_channels(kind)) {
            report_number(&item, "channel0", KEY_CHANNEL0(fault->key));
            report_number(&item, "channel1", KEY_CHANNEL1(fault->key));
        }
        report_number(&item, "hits", fault->seen);
        report_number(&item, "usual_hits", fault->usual);
        report_append(report, fault_names[kind], &item);
    }
}

static int print_json(const struct findings *findings)
{
    const struct outcome *outcome = &findings->outcome;
    struct report report = {0};
    report_text(&report, "output", findings->output);
    report_hash(&report, "version", findings->version);
    report_number(&report, "events", (double)findings->events);
    report_number(&report, "repeated_events", (double)findings->repeated_events);
    report_number(&report, "failed_events", (double)findings->failed_events);
    report_number(&report, "tracks", (double)outcome->tracks);
    report_number(&report, "passes", (double)findings->passes);
    report_flag(&report, "settled", outcome->is_settled);
    report_estimate(&report, "beam_x", outcome->values.beam[0]);
    report_estimate(&report, "beam_y", outcome->values.beam[1]);
    report_estimate(&report, "beam_spread", outcome->values.beam_spread);
    report_estimate(&report, "seeds_per_node", outcome->values.seeds_per_node);
    for (size_t i = 0; i < outcome->values.layer_count; i++) {
        struct report layer = {0};
        report_text(&layer, "name", findings->geometry->layers[i]->name);
        report_number(&layer, "hits", (double)outcome->values.layers[i].hits);
        for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++)
            report_estimate(&layer, layer_quantities[quantity].name, outcome->values.layers[i].of[quantity]);
        report_append(&report, "layers", &layer);
    }
    report_number(&report, "modules", (double)findings->faults.live_modules);
    for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        report_faults(&report, findings, kind);
    return report_print(&report, true);
}

int findings_print(const struct findings *findings, bool as_json)
{
    return as_json ? print_json(findings) : print_text(findings);
}
