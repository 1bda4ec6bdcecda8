// An event as SVG: its hits, and its seeds in the colours of their pT, in x-y and in r-z.
#ifndef GBTS_CLIENT_TOOLKIT_SHOW_EVENT_PICTURE_H
#define GBTS_CLIENT_TOOLKIT_SHOW_EVENT_PICTURE_H

#include "client/toolkit/files/vertex_table.h"
#include "client/toolkit/show/hits.h"
#include "client/toolkit/show/seeds.h"
#include "client/toolkit/show/view.h"

struct event_picture {
    const Gbts__Geometry *geometry;
    const struct shown_hits *hits;         // or NULL
    const struct shown_seeds *seeds;       // or NULL
    const struct event_vertices *vertices; // or NULL
    double min_pt;                         // MeV
    struct range eta;
};

struct drawn_counts {
    size_t hits, seeds, vertices;
};

// False when memory runs out. The caller checks the stream.
bool event_picture_write(FILE *file, const struct view *view, const struct event_picture *picture,
                         struct drawn_counts *drawn);

#endif
