#include "tests/service/seeing/drawing.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"
#include "tests/support/runner.h"

#define LABEL_DROP 4 // from a tick of the y axis to its label's baseline

static const char *after(const char *text, const char *mark)
{
    const char *at = strstr(text, mark);
    if (!at)
        ck_abort_msg("there is no %s", mark);
    return at + strlen(mark);
}

static double next_number(const char **text)
{
    char *end;
    double number = (double)strtol(*text, &end, 10);
    if (end == *text)
        ck_abort_msg("a path has '%.20s' for a number", *text);
    *text = end;
    return number;
}

struct line *drawing_lines(const char *svg, const char *group, size_t *count)
{
    char mark[64];
    snprintf(mark, sizeof mark, "<g id=\"%s\">", group);
    const char *at = after(svg, mark), *end = after(at, "</g>");
    struct line *lines = NULL;
    size_t capacity = 0;
    for (*count = 0; (at = strstr(at, "<path")) && at < end;) {
        struct line line = {0};
        memcpy(line.colour, after(at, "stroke=\""), sizeof line.colour - 1);
        double scale = strtod(after(at, "scale("), NULL);
        char command = 0;
        for (at = after(at, " d=\""); *at != '"';) {
            if (isalpha((unsigned char)*at))
                command = *at++;
            line.from = line.to;
            line.to.x += scale * next_number(&at);
            line.to.y += command == 'h' ? 0 : scale * next_number(&at);
            if (command != 'm' && !ARRAY_PUSH(lines, *count, capacity, line))
                ck_abort_msg(OUT_OF_MEMORY);
        }
    }
    return lines;
}

const struct line *drawing_line_at(const struct line *lines, size_t count, struct place place, double within)
{
    const struct line *nearest = NULL;
    for (size_t i = 0; i < count; i++) {
        struct place from = lines[i].from, span = {lines[i].to.x - from.x, lines[i].to.y - from.y};
        double along = (place.x - from.x) * span.x + (place.y - from.y) * span.y;
        double share = along > 0 ? fmin(along / (span.x * span.x + span.y * span.y), 1) : 0;
        double x = from.x + share * span.x - place.x, y = from.y + share * span.y - place.y;
        if (x * x + y * y < within * within) {
            within = hypot(x, y);
            nearest = &lines[i];
        }
    }
    return nearest;
}

// An axis's labels are the texts with one anchor that stand between two ticks, or a tick and the frame.
static double along_axis(const char *start, const char *end, bool is_x, double value)
{
    double values[2] = {0}, pixels[2] = {0};
    int found = 0;
    for (const char *at = start; (at = strstr(at, "/>\n<text")) && at < end; at++) {
        char *rest;
        double label = strtod(after(at + 3, ">"), &rest);
        if (*rest != '<' || (*after(at, "text-anchor=\"") == 'm') != is_x)
            continue;
        values[found > 0] = label;
        pixels[found++ > 0] = is_x ? strtod(after(at, " x=\""), NULL) : strtod(after(at, " y=\""), NULL) - LABEL_DROP;
    }
    if (found < 2)
        ck_abort_msg("an axis has %d labels", found);
    return pixels[0] + (value - values[0]) * (pixels[1] - pixels[0]) / (values[1] - values[0]);
}

struct place drawing_place(const char *svg, int panel, double x, double y)
{
    const char *end = after(svg, "<rect"); // the first rectangle is the background
    for (int i = 0; i <= panel; i++)
        end = after(end, "<rect");
    const char *start = end;
    while (strncmp(start, "</g>", 4) != 0 && strncmp(start, "rotate(", 7) != 0)
        start--;
    return (struct place){along_axis(start, end, true, x), along_axis(start, end, false, y)};
}

size_t drawing_elements(const char *svg)
{
    size_t count = 0;
    for (; *svg; svg++)
        count += svg[0] == '<' && svg[1] != '/';
    return count;
}
