#include "client/toolkit/picture/panel.h"

#include <math.h>
#include <stdlib.h>

// In pixels.
enum {
    TICK_LENGTH = 5,
    LEAST_X_TICK_SPACING = 54,
    LEAST_Y_TICK_SPACING = 44,
    LABEL_FONT = 14,
    X_LABEL_DROP = 36,
    Y_LABEL_SHIFT = 42,
};

struct panel panel_make(struct svg_point corner, int width, int height, struct panel_point low, struct panel_point high)
{
    struct panel panel = {{low.x, high.x, .from = corner.x, .to = corner.x + width},
                          {low.y, high.y, .from = corner.y + height, .to = corner.y}};
    axis_choose_step(&panel.x, (double)width / LEAST_X_TICK_SPACING);
    axis_choose_step(&panel.y, (double)height / LEAST_Y_TICK_SPACING);
    return panel;
}

void panel_draw_axes(FILE *file, const struct panel *panel, const char *x_label, const char *y_label,
                     const char *colour)
{
    const struct svg_point first = {panel->x.from, panel->y.to}, last = {panel->x.to, panel->y.from};
    axis_draw(file, &panel->x, true, last.y, last.y - TICK_LENGTH, colour);
    axis_draw(file, &panel->y, false, first.x, first.x + TICK_LENGTH, colour);
    svg_frame(file, first, last, colour);
    svg_text(file, (struct svg_point){(first.x + last.x) / 2, last.y + X_LABEL_DROP},
             (struct svg_font){LABEL_FONT, SVG_MIDDLE, false}, x_label);
    svg_text(file, (struct svg_point){first.x - Y_LABEL_SHIFT, (first.y + last.y) / 2},
             (struct svg_font){LABEL_FONT, SVG_MIDDLE, true}, y_label);
}

struct svg_point panel_pixel(const struct panel *panel, struct panel_point point)
{
    return (struct svg_point){axis_pixel(&panel->x, point.x), axis_pixel(&panel->y, point.y)};
}

bool panel_holds(const struct panel *panel, struct svg_point pixel)
{
    return pixel.x >= panel->x.from && pixel.x <= panel->x.to && pixel.y >= panel->y.to && pixel.y <= panel->y.from;
}

// One step of Liang-Barsky clipping: narrows the line's parameter range to where a coordinate is from low to high.
static void clip(double start, double end, double low, double high, double shares[2])
{
    if (start == end) {
        shares[1] = start >= low && start <= high ? shares[1] : -1;
        return;
    }
    double at_low = (low - start) / (end - start), at_high = (high - start) / (end - start);
    shares[0] = fmax(shares[0], fmin(at_low, at_high));
    shares[1] = fmin(shares[1], fmax(at_low, at_high));
}

// The limits also catch what rounding does to a line from very far away.
static struct svg_point point_along(const struct panel *panel, struct svg_point from, struct svg_point to, double share)
{
    return (struct svg_point){fmin(fmax((1 - share) * from.x + share * to.x, panel->x.from), panel->x.to),
                              fmin(fmax((1 - share) * from.y + share * to.y, panel->y.to), panel->y.from)};
}

void panel_line(const struct panel *panel, struct pen *pen, struct svg_point from, struct svg_point to)
{
    double shares[2] = {0, 1};
    clip(from.x, to.x, panel->x.from, panel->x.to, shares);
    clip(from.y, to.y, panel->y.to, panel->y.from, shares);
    if (shares[0] <= shares[1])
        pen_line(pen, point_along(panel, from, to, shares[0]), point_along(panel, from, to, shares[1]));
}

bool dots_create(struct dots *dots, const struct panel *panel)
{
    *dots = (struct dots){panel, (size_t)lround(panel->x.to - panel->x.from) + 1,
                          (size_t)lround(panel->y.from - panel->y.to) + 1, .count = 0};
    dots->is_lit = calloc(dots->width, dots->height);
    return dots->is_lit != NULL;
}

void dots_add(struct dots *dots, struct panel_point point)
{
    struct svg_point pixel = panel_pixel(dots->panel, point);
    if (!panel_holds(dots->panel, pixel))
        return;
    size_t column = (size_t)lround(pixel.x - dots->panel->x.from), row = (size_t)lround(pixel.y - dots->panel->y.to);
    dots->count += !dots->is_lit[row * dots->width + column];
    dots->is_lit[row * dots->width + column] = true;
}

void dots_draw(const struct dots *dots, struct pen *pen)
{
    for (size_t row = 0; row < dots->height; row++) {
        const uint8_t *is_lit = dots->is_lit + row * dots->width;
        double left = dots->panel->x.from, y = dots->panel->y.to + (double)row;
        for (size_t column = 0; column < dots->width; column++) {
            if (!is_lit[column])
                continue;
            size_t first = column;
            while (column + 1 < dots->width && is_lit[column + 1])
                column++;
            pen_line(pen, (struct svg_point){left + (double)first, y}, (struct svg_point){left + (double)column, y});
        }
    }
    pen_lift(pen);
}

void dots_free(struct dots *dots)
{
    free(dots->is_lit);
    dots->is_lit = NULL;
}
