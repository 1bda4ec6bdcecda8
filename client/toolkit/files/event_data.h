// One event as it was read.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_DATA_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_DATA_H

#include "proto/service.pb-c.h"
#include "proto/support/failure.h"

// Columns with one value a cell. All zero is an event with no cells, whose columns are NULL.
struct event_cells {
    size_t count, capacity;
    uint64_t *module;
    uint32_t *channel0, *channel1;
    float *activation;
};

// Both give false when memory runs out, and then the cells are as they were.
bool event_cells_reserve(struct event_cells *cells, size_t needed);
bool event_cells_append(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1,
                        float activation);
// Leaves an event with no cells.
void event_cells_free(struct event_cells *cells);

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

// What is no error, but may well not be what the user meant.
enum event_caveat {
    CAVEAT_EMPTY = 1 << 0,
    CAVEAT_TRUTH = 1 << 1,         // the points are simulated hits
    CAVEAT_MERGED = 1 << 2,        // the cells are of several events
    CAVEAT_COARSE = 1 << 3,        // see event_cells_round_coarsely
    CAVEAT_NONE_ON = 1 << 4,       // no cell passed its threshold
    CAVEAT_BEYOND_MODULE = 1 << 5, // a cell that was left out lies beyond its module's channels
    CAVEAT_STRAY = 1 << 6,         // see GBTS_COUNT_STRAY_POINTS
    CAVEAT_SATURATED = 1 << 7,     // see GBTS_COUNT_SATURATED_CELLS
};

// One of three things: cells, space points, or a file of events to send again as they were saved.
struct event_data {
    struct event_cells cells;
    struct event_points points;
    bool is_points;
    Gbts__EventFile *saved;

    uint64_t number; // as in the name of its source, or NO_EVENT_NUMBER
    unsigned caveats;
};

#define ONLY_FOR_REPLAY "it holds events saved for a replay, which only seed and cluster take"

void event_data_free(struct event_data *data);

#endif
