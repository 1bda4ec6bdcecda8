// The vertices of an event: marks on the beam line in r-z, and a plot of their own that spreads them out.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_VERTEX_PICTURE_H
#define GBTS_CLIENT_TOOLKIT_SHOW_VERTEX_PICTURE_H

#include "client/toolkit/files/vertex_table.h"
#include "client/toolkit/show/view.h"

enum {
    VERTEX_PLOT_HEIGHT = 200 // pixels, with its labels
};

// Those within the zoom in z.
size_t vertices_count_seen(const struct view *view, struct event_vertices vertices);
void vertices_draw_marks(FILE *file, const struct view *view, const struct panel *rz, struct event_vertices vertices);
void vertices_draw_plot(FILE *file, const struct view *view, struct svg_point corner, int width,
                        struct event_vertices vertices);

#endif
