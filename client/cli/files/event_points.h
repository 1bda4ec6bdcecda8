// Tables of space points.
#ifndef GBTS_CLIENT_CLI_FILES_EVENT_POINTS_H
#define GBTS_CLIENT_CLI_FILES_EVENT_POINTS_H

#include "client/cli/files/table.h"

struct event_point {
    uint64_t module;
    uint64_t id; // its measurement_id or hit_id, or else its place among the rows
    float position[3], width;
};

// All zero is empty. The owner frees `items`.
struct event_points {
    size_t count, capacity;
    struct event_point *items;
    bool has_widths;
};

// A table with x, y and z, or else with the tx, ty and tz of simulated hits, which sets *is_truth. NULL for any other.
// One that has a column of channels is a table of cells, however faulty, and leaves *failure as it was.
struct table *event_points_open(const char *path, bool *is_truth, struct failure *failure);
// Reads all its rows, and closes it.
bool event_points_read(struct table *table, struct event_points *points);

#endif
