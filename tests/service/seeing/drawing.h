// Reads back what gbtsctl show drew. Every function fails the test when it cannot do its job.
#ifndef GBTS_TESTS_SERVICE_SEEING_DRAWING_H
#define GBTS_TESTS_SERVICE_SEEING_DRAWING_H

#include <stdbool.h>
#include <stddef.h>

// In pixels.
struct place {
    double x, y;
};

struct line {
    struct place from, to;
    char colour[8];
};

// The lines and dots of the group with that id, which holds no other group. The caller frees them.
struct line *drawing_lines(const char *svg, const char *group, size_t *count);
// The nearest that passes within that many pixels, or NULL.
const struct line *drawing_line_at(const struct line *lines, size_t count, struct place place, double within);

// Where the labels of a panel's ticks say that a point is. Panels count from 0 in the order of their frames.
struct place drawing_place(const char *svg, int panel, double x, double y);

size_t drawing_elements(const char *svg);

#endif
