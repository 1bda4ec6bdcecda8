// One event's result in the CSV layouts of ACTS. docs/files.md says what stands in each column.
#ifndef GBTS_CLIENT_TOOLKIT_RESULTS_ACTS_LAYOUTS_H
#define GBTS_CLIENT_TOOLKIT_RESULTS_ACTS_LAYOUTS_H

#include <stdio.h>

#include "client/toolkit/files/event_input.h"
#include "client/toolkit/results/event_result.h"

// A seed's result must have its measurements and covariances.
struct acts_event {
    const struct event_input *input;
    const struct event_result *result;
    const struct module_lookup *modules;
    bool position_errors; // the measurements get those variances, which the result must have
    size_t *first_hit;    // for seeds, by hit_source: a hit on that point, or SIZE_MAX
    size_t source_count;
};

// Sets first_hit, which the caller frees. False when memory runs out.
bool acts_event_find_points(struct acts_event *event);
bool acts_event_is_points(const struct acts_event *event);

void acts_write_measurements(FILE *file, const struct acts_event *event);
void acts_write_hit_map(FILE *file, const struct acts_event *event);
// The result must have its cells, and the input must not be a saved event.
void acts_write_cells(FILE *file, const struct acts_event *event);
void acts_write_seeds(FILE *file, const struct acts_event *event);
void acts_write_parameters(FILE *file, const struct acts_event *event);
// Each seed's vertex and round, for which ACTS has no layout.
void acts_write_origins(FILE *file, const struct acts_event *event);
// ACTS writes space points in one layout, and reads them in another.
void acts_write_points(FILE *file, const struct acts_event *event);
void acts_write_points_for_reader(FILE *file, const struct acts_event *event);

#endif
