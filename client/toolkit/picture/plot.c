#include "client/toolkit/picture/plot.h"

#include <math.h>

#include "client/toolkit/picture/axis.h"

// In pixels.
enum {
    HEADING = 56,
    PLOT_WIDTH = 440,
    PLOT_HEIGHT = 230,
    LEFT_MARGIN = 76,
    RIGHT_MARGIN = 20,
    TOP_MARGIN = 24,
    BOTTOM_MARGIN = 42,
    INSET = 6, // between the frame and the ends of the y axis
    LEGEND_STEP = 170,
    TITLE_FONT = 16,
    FONT = AXIS_FONT,
    MARKER = 3,
};

enum {
    MOST_STEPS = 5 // of a linear axis, before its ends are rounded outward
};

#define GRID_COLOUR "#e2e2e2"
#define FRAME_COLOUR "#555"

// Told apart by their filling too, for readers who see no colour.
static const struct {
    const char *colour, *fill;
} styles[PLOT_MAX_SERIES] = {{"#0072b2", "#0072b2"}, {"#d55e00", "white"}};

// False when there is no point.
static bool fit_axes(const struct plot *plot, struct axis *x, struct axis *y)
{
    x->min = y->min = INFINITY;
    x->max = y->max = -INFINITY;
    for (const struct plot_series *series = plot->series; series < plot->series + PLOT_MAX_SERIES; series++)
        for (size_t i = 0; i < series->count; i++) {
            axis_include(x, series->points[i].left, series->points[i].right);
            axis_include(y, series->points[i].low, series->points[i].high);
        }
    if (!(x->min < x->max))
        return false;
    if (!plot->logarithmic_x)
        axis_make_linear(x, MOST_STEPS);
    axis_make_linear(y, MOST_STEPS);
    return true;
}

static void draw_point(FILE *file, const struct plot_point *point, const struct axis *x, const struct axis *y,
                       size_t style)
{
    const char *colour = styles[style].colour;
    double left = axis_pixel(x, point->left), right = axis_pixel(x, point->right);
    // The second series stands a little aside, so that it hides no error bar.
    struct svg_point at = {(left + right) / 2 + MARKER * (double)style, axis_pixel(y, point->value)};
    svg_line(file, (struct svg_point){left, at.y}, (struct svg_point){right, at.y}, colour);
    svg_line(file, (struct svg_point){at.x, axis_pixel(y, point->low)},
             (struct svg_point){at.x, axis_pixel(y, point->high)}, colour);
    svg_circle(file, at, MARKER, colour, styles[style].fill);
}

static void draw_legend(FILE *file, const struct plot *plot, struct svg_point corner)
{
    for (size_t i = 0; i < PLOT_MAX_SERIES; i++) {
        if (!plot->series[i].name)
            continue;
        struct svg_point at = {corner.x + MARKER + LEGEND_STEP * (double)i, corner.y - 10};
        svg_circle(file, at, MARKER, styles[i].colour, styles[i].fill);
        svg_text(file, (struct svg_point){at.x + 8, at.y + 4}, (struct svg_font){FONT, SVG_START, false},
                 plot->series[i].name);
    }
}

static void draw_plot(FILE *file, const struct plot *plot, struct svg_point origin)
{
    const struct svg_point first = {origin.x + LEFT_MARGIN, origin.y + TOP_MARGIN};
    const struct svg_point last = {origin.x + PLOT_WIDTH - RIGHT_MARGIN, origin.y + PLOT_HEIGHT - BOTTOM_MARGIN};
    const struct svg_point middle = {(first.x + last.x) / 2, (first.y + last.y) / 2};
    const struct svg_font font = {FONT, SVG_MIDDLE, false};
    struct axis x = {.from = first.x, .to = last.x}, y = {.from = last.y - INSET, .to = first.y + INSET};
    if (fit_axes(plot, &x, &y)) {
        axis_draw(file, &x, true, last.y, first.y, GRID_COLOUR);
        axis_draw(file, &y, false, first.x, last.x, GRID_COLOUR);
        for (size_t series = PLOT_MAX_SERIES; series-- > 0;)
            for (size_t i = 0; i < plot->series[series].count; i++)
                draw_point(file, &plot->series[series].points[i], &x, &y, series);
    } else {
        svg_text(file, middle, font, plot->why_empty ? plot->why_empty : "too few entries");
    }
    svg_frame(file, first, last, FRAME_COLOUR);
    draw_legend(file, plot, first);
    svg_text(file, (struct svg_point){middle.x, last.y + 2 * FONT + 8}, font, plot->x_label);
    svg_text(file, (struct svg_point){origin.x + FONT + 6, middle.y}, (struct svg_font){FONT, SVG_MIDDLE, true},
             plot->y_label);
}

void plot_page_write(FILE *file, const struct plot_page *page)
{
    svg_begin(file, PLOT_WIDTH * (double)page->columns, HEADING + PLOT_HEIGHT * (double)page->rows, page->title);
    svg_text(file, (struct svg_point){FONT, 24}, (struct svg_font){TITLE_FONT, SVG_START, false}, page->title);
    svg_text(file, (struct svg_point){FONT, 44}, (struct svg_font){FONT, SVG_START, false}, page->caption);
    for (size_t row = 0; row < page->rows; row++)
        for (size_t column = 0; column < page->columns; column++)
            draw_plot(file, &page->plots[row * page->columns + column],
                      (struct svg_point){PLOT_WIDTH * (double)column, HEADING + PLOT_HEIGHT * (double)row});
    svg_end(file);
}
