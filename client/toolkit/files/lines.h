// The lines of a text, one at a time. LF, CRLF and CR all end a line.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_LINES_H
#define GBTS_CLIENT_TOOLKIT_FILES_LINES_H

#include "client/toolkit/files/byte_source.h"

enum {
    MAX_LINE_BYTES = 1 << 20
};

struct lines {
    const char *text; // the current line without its end, and not terminated; NULL after the last
    size_t length;
    size_t number; // from 1

    struct byte_source *source;
    char *buffer;
    size_t start, end; // the bytes of the buffer that have not been handed out
    bool after_cr, exhausted;
};

// The lines own the source from here on. Failures do not name the file. Call lines_close in any case.
bool lines_open(struct lines *lines, struct byte_source *source, struct failure *failure);
bool lines_next(struct lines *lines, struct failure *failure);
void lines_close(struct lines *lines);

#endif
