// Turns values into pixels along one side of a plot, and draws the ticks.
#ifndef GBTS_CLIENT_TOOLKIT_PICTURE_AXIS_H
#define GBTS_CLIENT_TOOLKIT_PICTURE_AXIS_H

#include "client/toolkit/picture/svg.h"

enum {
    AXIS_FONT = 12
};

struct axis {
    double min, max;
    double step;     // between ticks; 0 on a logarithmic axis
    double from, to; // the pixels of min and max
};

double axis_pixel(const struct axis *axis, double value);
void axis_include(struct axis *axis, double low, double high);
// Both make the axis linear. The first keeps its ends, which must differ; the second moves them outward to ticks.
void axis_choose_step(struct axis *axis, double most_steps);
void axis_make_linear(struct axis *axis, double most_steps);
// At each tick, a line between the two sides and a label outside the near one.
void axis_draw(FILE *file, const struct axis *axis, bool is_x, double near_side, double far_side, const char *colour);

#endif
