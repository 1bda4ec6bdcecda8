// Holds a table of seeds, as `gbtsctl seed` or ACTS writes it, against the truth, with one event in memory at a time.
#ifndef GBTS_CLIENT_TOOLKIT_VALIDATION_VALIDATION_H
#define GBTS_CLIENT_TOOLKIT_VALIDATION_VALIDATION_H

#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/seed_table.h"
#include "client/toolkit/truth/true_events.h"
#include "client/toolkit/validation/rates.h"
#include "client/toolkit/validation/residuals.h"
#include "client/toolkit/validation/vertex_score.h"

struct validation_input {
    const Gbts__Geometry *geometry;
    // A table whose `event` column counts through the events, or a folder with a NAME-seed.csv for each event's NAME.
    const char *seeds;
    const char *vertices;      // a table with the same events, or NULL
    struct true_events events; // one without rows has no seeds
    double min_pt;
    const double *beam; // x and y, in place of the table's; or NULL
};

// Events that look as if the seeds were not made from them. The figures count them all the same.
struct flagged_events {
    size_t count;
    size_t first; // the lowest place among the events
};

enum {
    D0_BINS = 3
};

// mm, of the true |d0|.
extern const double d0_bin_edges[D0_BINS + 1];

struct validation {
    struct score score;
    struct rates rates;
    bool has_parameters; // the table has their columns
    struct residuals residuals;
    struct share by_d0[D0_BINS];        // the efficiency on four layers, wherever the particles were made
    bool has_rounds, has_seed_vertices; // the table has those columns
    struct share fakes_by_round[SEED_ROUNDS];
    struct vertex_score vertices;
    struct flagged_events unmatched; // nearly all their seeds are fakes
    struct flagged_events unseeded;  // they have targets, but no seed at all
    struct flagged_events unmapped;  // ACTS's map from measurements to hits is empty
    struct flagged_events truthless; // they have seeds, but no true hits or no particles
    struct flagged_events unlisted;  // their hits name particles that the file of particles lacks
    size_t unlisted_particles;       // in all of those
};

// Overwrites *validation. Either way the caller frees it.
bool validation_run(const struct validation_input *input, struct validation *validation, struct failure *failure);
void validation_free(struct validation *validation);

// Writes the tables and plots into a folder, which is made if need be. The same five files come each time, so that none
// is left over from other seeds.
bool validation_write(const struct validation *validation, const char *folder, const char *title,
                      struct failure *failure);
// Appends the paths of those files. False when memory runs out.
bool validation_list_outputs(struct event_list *paths, const char *folder);

#endif
