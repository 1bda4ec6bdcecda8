// Writes a picture as SVG, a shape at a time. Lengths are in pixels from the top left. The caller checks the stream.
//
// Any text is safe: markup is escaped, and a control character or a byte that is not UTF-8 becomes U+FFFD.
// A colour is a text such as "#0072b2", or "none".
#ifndef GBTS_CLIENT_TOOLKIT_PICTURE_SVG_H
#define GBTS_CLIENT_TOOLKIT_PICTURE_SVG_H

#include <stdbool.h>
#include <stdio.h>

struct svg_point {
    double x, y;
};

enum svg_anchor {
    SVG_START,
    SVG_MIDDLE,
    SVG_END,
};

struct svg_font {
    double size;
    enum svg_anchor anchor;
    bool upward; // it reads from the bottom to the top
};

// The picture is white. The title is its name, and is not drawn.
void svg_begin(FILE *file, double width, double height, const char *title);
// The same in other colours. The ink is that of all text.
void svg_begin_on(FILE *file, double width, double height, const char *title, const char *paper, const char *ink);
void svg_end(FILE *file);

void svg_line(FILE *file, struct svg_point from, struct svg_point to, const char *colour);
void svg_frame(FILE *file, struct svg_point top_left, struct svg_point bottom_right, const char *colour);
void svg_circle(FILE *file, struct svg_point centre, double radius, const char *colour, const char *fill);
// `at` is on the baseline.
void svg_text(FILE *file, struct svg_point at, struct svg_font font, const char *text);
// Cuts the text to that many characters, with an ellipsis.
void svg_short_text(FILE *file, struct svg_point at, struct svg_font font, const char *text, size_t most);

// The shapes up to svg_group_end get this id, and a hint that a browser shows under the pointer. Either may be NULL.
void svg_group_begin(FILE *file, const char *id, const char *hint);
void svg_group_end(FILE *file);

#endif
