// Reads the cells of one EVENT argument. Safe from any thread.
#ifndef GBTS_CLIENT_CLI_FILES_EVENT_READER_H
#define GBTS_CLIENT_CLI_FILES_EVENT_READER_H

#include <stddef.h>
#include <stdint.h>

#include "proto/failure.h"

// Columns with one value a cell. All zero is an event with no cells, whose columns are NULL.
struct event_cells {
    size_t count, capacity;
    uint64_t *module;
    uint32_t *channel0, *channel1;
    float *activation;
};

// `event` is a cell file with a module id in each row, a TrackML prefix, or the -cells file of such a prefix. Cells
// keep the file's order. Modules, channels and activations (NaN too) are not judged: the daemon names a bad cell.
// *cells is overwritten. The caller frees it; after a failure, which names file, line and cause, it is empty.
bool event_read(const char *event, struct event_cells *cells, struct failure *failure);

// Whether the header of that table names the columns of cells.
bool event_is_cell_table(const char *path);

// False when memory runs out, and then the cells are as they were.
bool event_cells_append(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1,
                        float activation);
// Leaves an event with no cells.
void event_cells_free(struct event_cells *cells);

#endif
