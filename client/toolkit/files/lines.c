#include "client/toolkit/files/lines.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"

bool lines_open(struct lines *lines, struct byte_source *source, struct failure *failure)
{
    *lines = (struct lines){.source = source, .buffer = malloc(MAX_LINE_BYTES)};
    return lines->buffer || FAILED(failure, OUT_OF_MEMORY);
}

void lines_close(struct lines *lines)
{
    byte_source_close(lines->source);
    free(lines->buffer);
}

static bool refill(struct lines *lines, struct failure *failure)
{
    size_t kept = lines->end - lines->start;
    if (kept == MAX_LINE_BYTES)
        return FAILED(failure, "line %zu is longer than %d bytes", lines->number + 1, MAX_LINE_BYTES);
    memmove(lines->buffer, lines->buffer + lines->start, kept);
    size_t got;
    if (!byte_source_read(lines->source, lines->buffer + kept, MAX_LINE_BYTES - kept, &got, failure))
        return false;
    lines->start = 0;
    lines->end = kept + got;
    lines->exhausted = got == 0;
    return true;
}

// The index of the next line end or NUL, or else the end of the bytes at hand.
static size_t find_stop(struct lines *lines)
{
    if (lines->after_cr && lines->start < lines->end) {
        lines->start += lines->buffer[lines->start] == '\n';
        lines->after_cr = false;
    }
    size_t stop = lines->start;
    while (stop < lines->end && lines->buffer[stop] != '\n' && lines->buffer[stop] != '\r' && lines->buffer[stop])
        stop++;
    return stop;
}

bool lines_next(struct lines *lines, struct failure *failure)
{
    size_t stop;
    while ((stop = find_stop(lines)) == lines->end && !lines->exhausted)
        if (!refill(lines, failure))
            return false;
    lines->text = NULL;
    if (lines->start == lines->end)
        return true;

    lines->number++;
    bool has_end = stop < lines->end;
    if (has_end && lines->buffer[stop] == '\0')
        return FAILED(failure, "line %zu holds a zero byte: the file is binary or UTF-16; save it as text in UTF-8",
                      lines->number);
    lines->text = lines->buffer + lines->start;
    lines->length = stop - lines->start;
    lines->after_cr = has_end && lines->buffer[stop] == '\r';
    lines->start = stop + has_end;

    static const char byte_order_mark[] = {'\xef', '\xbb', '\xbf'};
    if (lines->length >= sizeof byte_order_mark && memcmp(lines->text, byte_order_mark, sizeof byte_order_mark) == 0) {
        lines->text += sizeof byte_order_mark;
        lines->length -= sizeof byte_order_mark;
    }
    return true;
}
