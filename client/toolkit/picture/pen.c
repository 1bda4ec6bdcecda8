#include "client/toolkit/picture/pen.h"

#include <math.h>

// Few SVG paths keep the file small, but rendering one is quadratic in its crossings, so their size is limited.
enum {
    STROKES_PER_ELEMENT = 500,
    LENGTH_PER_ELEMENT = 15000, // pixels
};

static void begin_element(struct pen *pen)
{
    fprintf(pen->file,
            "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%g\" stroke-opacity=\"%g\" stroke-linecap=\"round\" "
            "stroke-linejoin=\"round\" transform=\"scale(%g)\" d=\"",
            pen->colour, pen->width * pen->steps, pen->opacity, 1.0 / pen->steps);
    pen->x = pen->y = 0;
    pen->command = 0;
}

// A command that repeats is left out, and so is the space before a minus.
static void write_step(struct pen *pen, char command, long x, long y)
{
    long right = x - pen->x, down = y - pen->y;
    if (command == 'l' && down == 0)
        command = 'h';
    if (command != pen->command)
        fputc(command, pen->file);
    else if (right >= 0)
        fputc(' ', pen->file);
    fprintf(pen->file, "%ld", right);
    if (command != 'h')
        fprintf(pen->file, down < 0 ? "%ld" : " %ld", down);
    pen->x = x;
    pen->y = y;
    pen->command = command;
}

void pen_line(struct pen *pen, struct svg_point from, struct svg_point to)
{
    long x = lround(from.x * pen->steps), y = lround(from.y * pen->steps);
    if (pen->strokes == 0 || x != pen->x || y != pen->y) {
        if (pen->strokes == STROKES_PER_ELEMENT || pen->length > LENGTH_PER_ELEMENT)
            pen_lift(pen);
        if (pen->strokes++ == 0)
            begin_element(pen);
        write_step(pen, 'm', x, y);
    }
    write_step(pen, 'l', lround(to.x * pen->steps), lround(to.y * pen->steps));
    pen->length += hypot(to.x - from.x, to.y - from.y);
}

void pen_lift(struct pen *pen)
{
    if (pen->strokes > 0)
        fputs("\"/>\n", pen->file);
    pen->strokes = 0;
    pen->length = 0;
}
