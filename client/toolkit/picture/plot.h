// A page of plots with error bars, as SVG. The axes fit the points. The caller checks the stream.
#ifndef GBTS_CLIENT_TOOLKIT_PICTURE_PLOT_H
#define GBTS_CLIENT_TOOLKIT_PICTURE_PLOT_H

#include <stdbool.h>
#include <stdio.h>

enum {
    PLOT_MAX_POINTS = 32,
    PLOT_MAX_SERIES = 2,
};

// A bin's value and its error bar. All are finite.
struct plot_point {
    double left, right;
    double value, low, high;
};

struct plot_series {
    const char *name; // for the legend; may be NULL
    size_t count;
    struct plot_point points[PLOT_MAX_POINTS];
};

struct plot {
    const char *x_label, *y_label;
    bool logarithmic_x; // the bins' edges must then be above 0
    struct plot_series series[PLOT_MAX_SERIES];
    const char *why_empty; // stands in a plot without points; NULL for "too few entries"
};

struct plot_page {
    const char *title, *caption;
    size_t rows, columns;
    const struct plot *plots; // row by row
};

void plot_page_write(FILE *file, const struct plot_page *page);

#endif
