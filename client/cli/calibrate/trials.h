// Seeds the same events again and again, each time with other trial values. Functions that return int give an enum
// exit_status, after a message if it is bad.
#ifndef GBTS_CLIENT_CLI_CALIBRATE_TRIALS_H
#define GBTS_CLIENT_CLI_CALIBRATE_TRIALS_H

#include "client/cli/remote/event_input.h"
#include "client/toolkit/calibration/track_sample.h"

// All zero, but for the first three members, is a new one. They are borrowed.
struct trials {
    const struct session_options *session;
    gbts_client *client;
    const Gbts__Geometry *geometry;
    uint64_t versions[3]; // the geometry, conditions and settings that every request insists on

    size_t event_count, event_capacity, cells;
    struct event_input *events;
    size_t failed_events; // the server refused them, and they are no longer among the events
    size_t passes;
    struct event_notes notes;
};

// What the events gave with one set of values.
struct pass {
    struct track_sample sample;
    size_t events, seeds, nodes;
    size_t costly_events; // beyond the server's limit on work or memory
};

// Takes the event over and leaves it empty, unless enough are held already. False when memory runs out.
bool trials_keep(struct trials *trials, struct event_input *event);
void trials_free(struct trials *trials);

// Sends the events one at a time until the sample is full, or most have been too costly. A min_pt of 0 is the server's.
// *pass is zero or an earlier one, and the caller frees its sample's tracks.
int trials_run(struct trials *trials, const struct detector_values *values, double min_pt, struct pass *pass);

#endif
