// The bins in pT and eta that all tables and plots share.
#ifndef GBTS_CLIENT_TOOLKIT_VALIDATION_BINS_H
#define GBTS_CLIENT_TOOLKIT_VALIDATION_BINS_H

#include <stdint.h>

#include "client/toolkit/picture/plot.h"

enum {
    AXIS_PT,
    AXIS_ETA,
    AXES,
    MOST_AXIS_BINS = 16,
    MIN_PLOTTED_ENTRIES = 10,
};

#define BINS_CAPTION "Bins of under 10 entries are left out, and the outermost hold all beyond."

_Static_assert((int)MOST_AXIS_BINS <= PLOT_MAX_POINTS, "a plot must hold every bin");

struct binning {
    const char *name;
    size_t count;
    double edges[MOST_AXIS_BINS + 1]; // as drawn: the first and last bins also hold all that lies beyond
    double lowest;                    // of the quantity
    double per_plot_unit;
    bool logarithmic;
};

extern const struct binning binnings[AXES];

// A track's or a particle's bin on each axis.
struct place {
    size_t bin[AXES];
};

#define NO_BIN SIZE_MAX

// A bin includes its lower edge. A pT of NaN, for one that was not measured, has NO_BIN.
struct place place_of(double pt, double eta);

// Writes the CSV fields axis,low,high.
void bin_write(FILE *file, int axis, size_t bin);
// A plot without points. `is_true` tells the particle's pT or eta from the seed's.
struct plot bin_plot(int axis, bool is_true, const char *y_label);
void bin_add_point(struct plot_series *series, int axis, size_t bin, double value, double low, double high);

#endif
