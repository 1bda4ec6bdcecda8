// A framed plot with two linear axes. Nothing that is drawn through it leaves the frame.
#ifndef GBTS_CLIENT_TOOLKIT_PICTURE_PANEL_H
#define GBTS_CLIENT_TOOLKIT_PICTURE_PANEL_H

#include <stdint.h>

#include "client/toolkit/picture/axis.h"
#include "client/toolkit/picture/pen.h"

struct panel {
    struct axis x, y;
};

// In the axes' units.
struct panel_point {
    double x, y;
};

// The corner is the top left one. `high` lies above `low` on both axes.
struct panel panel_make(struct svg_point corner, int width, int height, struct panel_point low,
                        struct panel_point high);
void panel_draw_axes(FILE *file, const struct panel *panel, const char *x_label, const char *y_label,
                     const char *colour);

struct svg_point panel_pixel(const struct panel *panel, struct panel_point point);
bool panel_holds(const struct panel *panel, struct svg_point pixel);
// Draws the part of the line that lies inside.
void panel_line(const struct panel *panel, struct pen *pen, struct svg_point from, struct svg_point to);

// Any number of dots, kept as the pixels that they fall on, so that the panel's area bounds what is written.
struct dots {
    const struct panel *panel;
    size_t width, height;
    size_t count; // of lit pixels
    uint8_t *is_lit;
};

// False when memory runs out. Either way the caller frees.
bool dots_create(struct dots *dots, const struct panel *panel);
void dots_add(struct dots *dots, struct panel_point point);
// Lifts the pen.
void dots_draw(const struct dots *dots, struct pen *pen);
void dots_free(struct dots *dots);

#endif
