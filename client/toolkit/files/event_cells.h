// The cells of one event.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_CELLS_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_CELLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

#endif
