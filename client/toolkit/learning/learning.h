// What is to be learned from events with truth, and a summary of what was.
#ifndef GBTS_CLIENT_TOOLKIT_LEARNING_LEARNING_H
#define GBTS_CLIENT_TOOLKIT_LEARNING_LEARNING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct learning {
    bool prunes_links, learns_links; // at most one of them
    bool learns_widths;
    double min_pt;       // MeV: slower particles teach nothing
    double link_margin;  // in eta, at either end of a step
    double tau_margin;   // on either side of a row's range, as a share of 1 + |tau|
    uint64_t min_layers; // as in the derivation
};

struct learning_summary {
    size_t tracks;
    double unlinked_share; // an estimate of the steps of other such tracks for which no link was learned
    size_t mirrored_layers, width_tables;
};

static inline bool learning_changes_links(const struct learning *learning)
{
    return learning->prunes_links || learning->learns_links;
}

#endif
