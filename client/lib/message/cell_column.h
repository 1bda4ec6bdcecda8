// Writes an event's cells where they will be sent from, in the compact or the dense form.
#ifndef GBTS_CLIENT_LIB_MESSAGE_CELL_COLUMN_H
#define GBTS_CLIENT_LIB_MESSAGE_CELL_COLUMN_H

#include "proto/dense.h"

// The caller's columns, and how their encoding went.
struct cells {
    size_t count;
    const uint64_t *module;
    const uint32_t *channel0, *channel1;
    const float *activation;

    size_t scanned, run_capacity; // in the search for runs
    size_t encoded, saturated;
    size_t dense_size; // of the column that already lies in its place, or 0
    char cause[128];   // why the next cell was not encoded
};

// Finds the rest of the event's runs. The caller frees run_module and run_length, also after a failure, which is of
// memory.
bool cell_column_find_runs(struct cells *cells, Gbts__Event *event);

// Both return the column's bytes, or 0 if a cell has no compact form. There must be a cell. The first takes those runs.
// The second finds them as it goes, so it comes before any other call, and also gives 0 without memory.
size_t cell_column_compact(struct cells *cells, const Gbts__ModuleTable *table, const Gbts__Event *runs, uint8_t *out);
size_t cell_column_dense(struct cells *cells, const Gbts__ModuleTable *table, Gbts__Event *runs, uint8_t *out);

#endif
