// What the pictures of an event and of a detector share: their colours, and the part of space that they show.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_VIEW_H
#define GBTS_CLIENT_TOOLKIT_SHOW_VIEW_H

#include "client/toolkit/detector/outline.h"
#include "client/toolkit/picture/panel.h"

enum {
    PT_BANDS = 6,
    LAYER_TYPES = 3,
    VIEW_WIDTH = 1280, // pixels, as are the next
    VIEW_LEFT = 68,    // of the heading and the first panel
    VIEW_TOP = 76,
    VIEW_FONT = 13,
};

struct theme {
    const char *paper, *ink, *frame;
    const char *faint; // the detector behind an event
    const char *hits, *links, *chosen;
    const char *pt[PT_BANDS];        // rising
    const char *layers[LAYER_TYPES]; // by Gbts__Layer__Type
};

extern const struct theme light_theme, dark_theme;

#define WHOLE_RANGE ((struct range){-INFINITY, INFINITY})

struct view {
    const struct theme *theme;
    const char *title;
    // Each is WHOLE_RANGE unless the user zooms in. phi runs anticlockwise, and its high end may lie beyond pi.
    struct range r, z, phi;
};

// What is to be seen.
struct extent {
    struct range r, z;
};

bool view_holds(const struct view *view, struct vector point);
void extent_include(struct extent *extent, struct vector point);

// The user's ranges, or else the extent with a margin. x and y have one scale.
struct panel view_panel_xy(const struct view *view, struct extent extent, struct svg_point corner, int size);
struct panel view_panel_rz(const struct view *view, struct extent extent, struct svg_point corner, int width,
                           int height);

static inline struct panel_point project_xy(struct vector point)
{
    return (struct panel_point){point.x, point.y};
}

static inline struct panel_point project_rz(struct vector point)
{
    return (struct panel_point){point.z, vector_radius(point)};
}

// Begins the SVG, with the title, and a caption to which the zoom is added.
void view_begin(FILE *file, const struct view *view, int height, const char *caption);
// An entry of a legend: a sample of the pen's line, which is a dot if it has no length, and a text.
void view_draw_key(struct pen pen, struct svg_point at, double length, const char *text);

#endif
