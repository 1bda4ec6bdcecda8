// Links and width tables from events with truth. docs/detector.md gives the rules.
#ifndef GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_H
#define GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_H

#include <stddef.h>

#include "client/toolkit/truth/true_events.h"
#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

struct learning {
    bool prunes_links, learns_links; // at most one of them
    bool learns_widths;
    double min_pt;       // MeV: slower particles teach nothing
    double link_margin;  // in eta, at either end of a step
    double tau_margin;   // on either side of a row's range, as a share of 1 + |tau|
    uint64_t min_layers; // as in the derivation
};

struct lessons {
    size_t tracks;
    double unlinked_share; // an estimate of the steps of other such tracks for which no link was learned
    size_t mirrored_layers, width_tables;
};

struct learning learning_defaults(void);

// After a failure the geometry can only be freed.
bool geometry_learn(Gbts__Geometry *geometry, const struct learning *settings, const struct true_events *events,
                    struct lessons *lessons, struct failure *failure);

#endif
