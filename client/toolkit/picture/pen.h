// Draws very many lines or dots of one look in few elements and few bytes. The caller checks the stream.
#ifndef GBTS_CLIENT_TOOLKIT_PICTURE_PEN_H
#define GBTS_CLIENT_TOOLKIT_PICTURE_PEN_H

#include "client/toolkit/picture/svg.h"

// The caller sets the first five and zeroes the rest.
struct pen {
    FILE *file;
    const char *colour; // one of the program's own: it is not escaped
    double width, opacity;
    int steps; // places are rounded to this many in a pixel

    int strokes;   // in the element that is open
    double length; // of those strokes
    long x, y;     // in steps
    char command;
};

// The points must lie on or near the page. A line that starts where the last ended joins it; one of no length is a dot.
void pen_line(struct pen *pen, struct svg_point from, struct svg_point to);
// Comes before anything else is written to the stream. The pen can be used again.
void pen_lift(struct pen *pen);

#endif
