// Fitted parameters against the true ones: bias, resolution and pulls, overall and against pT and eta.
#ifndef GBTS_CLIENT_TOOLKIT_VALIDATION_RESIDUALS_H
#define GBTS_CLIENT_TOOLKIT_VALIDATION_RESIDUALS_H

#include "client/toolkit/validation/track.h"

#define WHY_NO_PT "without a field, seeds have no pT"

struct fit {
    struct track_parameters parameters;
    double variances[PARAMETERS]; // used only with has_pulls
};

// All zero is empty.
struct residuals {
    bool has_pulls;
    bool lacks_field; // q/pT and the charge are then not measured, and have no entries
    size_t count, right_charges;
    size_t capacity, scratch_capacity;
    struct residual *items;
    double *scratch; // for sorting one parameter of all items
};

// False when memory runs out.
bool residuals_add(struct residuals *residuals, const struct fit *fit, const struct track_parameters *truth,
                   struct place place);
void residuals_free(struct residuals *residuals);

// Unlike the mean and the rms, the median and the width are not led by a few outliers. All are NaN without values.
struct spread {
    double median;
    double width; // half of the interval that holds the central 68.27%
    double mean;
    double rms; // about the mean
};

// It sorts the values.
struct spread spread_of(double *values, size_t count);

struct accuracy {
    size_t count;
    struct spread residual; // fitted less true
    struct spread pull;     // that over the fit's standard deviation
};

enum {
    ALL_BINS = AXES // in place of an axis
};

struct accuracy residuals_accuracy(const struct residuals *residuals, int parameter, int axis, size_t bin);

void residuals_write_table(FILE *file, const struct residuals *residuals);
// `why_empty` is as in struct plot.
void residuals_write_plots(FILE *file, const struct residuals *residuals, bool of_pulls, const char *title,
                           const char *why_empty);

#endif
