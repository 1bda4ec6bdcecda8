// Finds the beam, and then seeds and measures in turn until the values settle. Cuts that are too tight would hide the
// very tracks that show it, so every trial is somewhat looser than what the last pass measured.
#ifndef GBTS_CLIENT_CLI_CALIBRATE_ITERATION_H
#define GBTS_CLIENT_CLI_CALIBRATE_ITERATION_H

#include "client/cli/calibrate/trials.h"

struct outcome {
    struct detector_values values;
    size_t tracks, track_events; // that the values rest on
    size_t costly_events;        // of that pass
    bool is_settled;
};

// Starts from what `assumed` holds. Returns an enum exit_status, after a message if it is bad. Either way the caller
// frees outcome->values.
int iterate(struct trials *trials, const struct detector_values *assumed, struct outcome *outcome);

#endif
