#include "client/toolkit/picture/axis.h"

#include <math.h>

double axis_pixel(const struct axis *axis, double value)
{
    double share = axis->step > 0 ? (value - axis->min) / (axis->max - axis->min)
                                  : log(value / axis->min) / log(axis->max / axis->min);
    return axis->from + share * (axis->to - axis->from);
}

void axis_include(struct axis *axis, double low, double high)
{
    axis->min = fmin(axis->min, low);
    axis->max = fmax(axis->max, high);
}

// The first of 1, 2, 5, 10, 20... times a power of ten that is not under the value, but for rounding.
static double round_number_from(double value)
{
    double power = pow(10, floor(log10(value))), digits = value / power * (1 - 1e-9);
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

void axis_choose_step(struct axis *axis, double most_steps)
{
    axis->step = round_number_from((axis->max - axis->min) / most_steps);
}

void axis_make_linear(struct axis *axis, double most_steps)
{
    // A range too narrow for the labels' digits is widened.
    double size = fmax(fabs(axis->min), fabs(axis->max));
    double least_span = size > 1e-100 ? 1e-4 * size : 1;
    axis->max = fmax(axis->max, axis->min + least_span);
    axis_choose_step(axis, most_steps);
    axis->min = axis->step * floor(axis->min / axis->step + 1e-9);
    axis->max = axis->step * ceil(axis->max / axis->step - 1e-9);
}

// Tick number `index`, which is beyond the axis's end when there are no more.
static double axis_tick(const struct axis *axis, int index)
{
    if (axis->step > 0)
        return axis->step * (ceil(axis->min / axis->step - 1e-9) + index);
    double tick = round_number_from(axis->min);
    while (index-- > 0)
        tick = round_number_from(1.5 * tick);
    return tick;
}

void axis_draw(FILE *file, const struct axis *axis, bool is_x, double near_side, double far_side, const char *colour)
{
    for (int i = 0; axis_tick(axis, i) <= axis->max + 1e-9 * (axis->max - axis->min); i++) {
        char label[32];
        snprintf(label, sizeof label, "%g", axis_tick(axis, i));
        double at = axis_pixel(axis, axis_tick(axis, i));
        if (is_x) {
            svg_line(file, (struct svg_point){at, near_side}, (struct svg_point){at, far_side}, colour);
            svg_text(file, (struct svg_point){at, near_side + AXIS_FONT + 3},
                     (struct svg_font){AXIS_FONT, SVG_MIDDLE, false}, label);
        } else {
            svg_line(file, (struct svg_point){near_side, at}, (struct svg_point){far_side, at}, colour);
            svg_text(file, (struct svg_point){near_side - 5, at + 4}, (struct svg_font){AXIS_FONT, SVG_END, false},
                     label);
        }
    }
}
