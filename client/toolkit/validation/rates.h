// Efficiency, fake rate and duplicate rate against pT and eta.
#ifndef GBTS_CLIENT_TOOLKIT_VALIDATION_RATES_H
#define GBTS_CLIENT_TOOLKIT_VALIDATION_RATES_H

#include <stdint.h>

#include "client/toolkit/validation/bins.h"

enum rate {
    RATE_EFFICIENCY,
    RATE_EFFICIENCY_3,
    RATE_FAKE,
    RATE_DUPLICATE,
    RATES,
};

struct share {
    uint64_t part, whole;
};

static inline void share_count(struct share *share, bool is_part)
{
    share->whole++;
    share->part += is_part;
}

// All zero is empty.
struct rates {
    struct share bins[RATES][AXES][MOST_AXIS_BINS];
};

void rates_count(struct rates *rates, enum rate rate, struct place place, bool is_part);

struct interval {
    double low, high;
};

// Wilson's binomial interval of one standard deviation, which has a width even at 0 and 1. The whole must not be 0.
struct interval share_interval(struct share share);

void rates_write_table(FILE *file, const struct rates *rates);
// `why_no_pt` is NULL when the seeds have a pT.
void rates_write_plots(FILE *file, const struct rates *rates, const char *title, const char *why_no_pt);

#endif
