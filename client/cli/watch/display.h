// Writes the readings of each poll to standard output: as JSON, as lines, or as a table drawn over the last one.
#ifndef GBTS_CLIENT_CLI_WATCH_DISPLAY_H
#define GBTS_CLIENT_CLI_WATCH_DISPLAY_H

#include <stdio.h>

#include "client/cli/watch/reading.h"

// All zero but for the first two is the start.
struct display {
    FILE *file;
    bool as_json;
    bool has_heading; // of the lines
    size_t table_lines;
};

bool display_is_table(const struct display *display, size_t servers);
// Flushes the stream. False when that fails, or after a message.
bool display_write(struct display *display, const struct reading *readings, size_t count);

#endif
