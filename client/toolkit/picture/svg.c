#include "client/toolkit/picture/svg.h"

#include <stdint.h>
#include <string.h>

#include "proto/support/escape.h"

// The bytes of the character that begins the text, or 0 if it is not a printable one in UTF-8 that XML allows.
static size_t character_length(const char *text)
{
    bool is_barred = strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0; // U+FFFE, U+FFFF
    return is_barred ? 0 : printable_length(text);
}

// Writes up to `most` characters, and returns the rest of the text.
static const char *write_some(FILE *file, const char *text, size_t most)
{
    for (; *text && most > 0; most--) {
        size_t length = character_length(text);
        if (length == 0)
            fputs("&#xfffd;", file);
        else if (strchr("<>&\"'", *text))
            fprintf(file, "&#%d;", *text);
        else
            fwrite(text, 1, length, file);
        text += length ? length : 1;
    }
    return text;
}

static void write_text(FILE *file, const char *text)
{
    write_some(file, text, SIZE_MAX);
}

static void write_title(FILE *file, const char *title)
{
    fputs("<title>", file);
    write_text(file, title);
    fputs("</title>\n", file);
}

static void write_attribute(FILE *file, const char *name, const char *value)
{
    fprintf(file, " %s=\"", name);
    write_text(file, value);
    fputc('"', file);
}

static void begin_rectangle(FILE *file, struct svg_point top_left, struct svg_point bottom_right)
{
    fprintf(file, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"", top_left.x, top_left.y,
            bottom_right.x - top_left.x, bottom_right.y - top_left.y);
}

static void end_shape(FILE *file, const char *colour, const char *fill)
{
    write_attribute(file, "stroke", colour);
    if (fill)
        write_attribute(file, "fill", fill);
    fputs("/>\n", file);
}

void svg_begin(FILE *file, double width, double height, const char *title)
{
    svg_begin_on(file, width, height, title, "white", "black");
}

void svg_begin_on(FILE *file, double width, double height, const char *title, const char *paper, const char *ink)
{
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" viewBox=\"0 0 %g %g\" "
            "font-family=\"sans-serif\"",
            width, height, width, height);
    write_attribute(file, "fill", ink);
    fputs(">\n", file);
    write_title(file, title);
    begin_rectangle(file, (struct svg_point){0, 0}, (struct svg_point){width, height});
    end_shape(file, "none", paper);
}

void svg_end(FILE *file)
{
    fputs("</svg>\n", file);
}

void svg_line(FILE *file, struct svg_point from, struct svg_point to, const char *colour)
{
    fprintf(file, "<path d=\"M%.1f %.1fL%.1f %.1f\"", from.x, from.y, to.x, to.y);
    end_shape(file, colour, NULL);
}

void svg_frame(FILE *file, struct svg_point top_left, struct svg_point bottom_right, const char *colour)
{
    begin_rectangle(file, top_left, bottom_right);
    end_shape(file, colour, "none");
}

void svg_circle(FILE *file, struct svg_point centre, double radius, const char *colour, const char *fill)
{
    fprintf(file, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"", centre.x, centre.y, radius);
    end_shape(file, colour, fill);
}

void svg_text(FILE *file, struct svg_point at, struct svg_font font, const char *text)
{
    svg_short_text(file, at, font, text, SIZE_MAX);
}

void svg_short_text(FILE *file, struct svg_point at, struct svg_font font, const char *text, size_t most)
{
    static const char *const anchors[] = {[SVG_START] = "start", [SVG_MIDDLE] = "middle", [SVG_END] = "end"};
    fprintf(file, "<text x=\"%.1f\" y=\"%.1f\" font-size=\"%g\" text-anchor=\"%s\"", at.x, at.y, font.size,
            anchors[font.anchor]);
    if (font.upward)
        fprintf(file, " transform=\"rotate(-90 %.1f %.1f)\"", at.x, at.y);
    fputc('>', file);
    if (*write_some(file, text, most))
        fputs("&#x2026;", file);
    fputs("</text>\n", file);
}

void svg_group_begin(FILE *file, const char *id, const char *hint)
{
    fputs("<g", file);
    if (id)
        write_attribute(file, "id", id);
    fputs(">\n", file);
    if (hint)
        write_title(file, hint);
}

void svg_group_end(FILE *file)
{
    fputs("</g>\n", file);
}
