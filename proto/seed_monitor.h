// Tells from recent seeds, with no truth, whether the detector has left what its conditions assume, so that tracks are
// being lost. The daemon and `gbtsctl seed` both use it. One thread at a time may use a monitor.
#ifndef GBTS_PROTO_SEED_MONITOR_H
#define GBTS_PROTO_SEED_MONITOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/columns.h"

enum {
    MONITOR_SEEDS = 2048, // the newest of those taken are kept
    MONITOR_EVENTS = 1024,
    MONITOR_TEXT_BYTES = 320,
};

enum loss_cause {
    LOSS_BEAM,
    LOSS_RESIDUALS,
    LOSS_SEEDS,
    LOSS_CAUSES,
};

// "beam", "residuals" and "seeds".
extern const char *const loss_cause_names[LOSS_CAUSES];

// From the conditions' Calibration. 0: not measured.
struct monitor_assumptions {
    double beam_spread, seeds_per_node, nodes_per_event;
};

// With `round` too, where a round follows the first.
#define MONITOR_COLUMNS (COLUMN(q_over_pt) | COLUMN(phi) | COLUMN(d0) | COLUMN(chi2) | COLUMN(hit_start))

// One event's result. service.proto describes the columns.
struct monitor_event {
    size_t seeds, nodes;
    const float *q_over_pt, *phi, *d0, *chi2;
    const uint32_t *hit_start;
    const uint32_t *round; // NULL: all are of the first. Only those count, as later ones have other cuts
    bool is_triplets;      // the chi2 is then that of a track whose number of hits is unknown
    bool is_restricted;    // by regions, or by a pT floor that is not the daemon's
};

struct monitored_seed {
    float softness; // |q/pT|
    float phi, d0;
    float chi2_ratio; // the chi2 over its median for so many hits. Negative: it says nothing
};

struct monitored_event {
    uint32_t seeds, nodes;
};

// Starts with all but `assumed` zero.
struct seed_monitor {
    struct monitor_assumptions assumed;
    uint64_t seeds_taken, events_taken; // each one's remainder is the next place in its ring
    struct monitored_seed seeds[MONITOR_SEEDS];
    struct monitored_event events[MONITOR_EVENTS];
};

// ServerStatus in service.proto describes the figures. One is NaN while too few seeds have come.
struct monitor_reading {
    double beam_offset_x, beam_offset_y, beam_offset_error;
    double residual_scale;
    double seeds_per_node;
    bool losing[LOSS_CAUSES];
};

// Takes an even sample of the event's seeds, and gives their number.
size_t seed_monitor_add(struct seed_monitor *monitor, const struct monitor_event *event);
// Updates a reading that starts as all zero. A cause is raised only once it is beyond chance, and then stays until its
// figure is back near the limit. It takes a few tenths of a millisecond.
void seed_monitor_judge(const struct seed_monitor *monitor, struct monitor_reading *reading);
// Says what a raised cause has found, and what to run.
void seed_monitor_explain(const struct monitor_assumptions *assumed, const struct monitor_reading *reading,
                          enum loss_cause cause, char text[MONITOR_TEXT_BYTES]);

#endif
