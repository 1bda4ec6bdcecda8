// Feeds settings and cells straight to the engine, for its tests and benchmarks.
#ifndef GBTS_TESTS_SUPPORT_FEED_H
#define GBTS_TESTS_SUPPORT_FEED_H

#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/simulator/simulator.h"
#include "kernels/engine.h"
#include "proto/detector.pb-c.h"

// Applies "NAME=VALUE".
bool feed_setting(struct engine_config *config, const char *setting, struct engine_error *error);

// The cells of a simulated event, without its truth. Either way the caller frees them.
bool feed_simulate_cells(const struct simulator *simulator, const struct simulation *settings, uint64_t index,
                         struct event_cells *cells, struct failure *failure);
// Drops the cells of modules outside the seeding layers.
void feed_keep_seeding_cells(struct event_cells *cells, const Gbts__Geometry *geometry);
// By module, channel1, channel0 and activation. False without memory.
bool feed_sort_cells(struct event_cells *cells);
// With within_modules, only among neighbouring cells of one module.
void feed_shuffle_cells(struct event_cells *cells, bool within_modules, struct random *random);

// Takes a column from the slot's input, and copies `values` into it unless that is NULL. NULL if the buffer is full.
void *feed_column(struct engine_slot *slot, struct engine_column *column, const void *values, size_t length,
                  size_t value_bytes);
// Puts the cells in the slot's input, with a run for each stretch of one module, and sets the event's columns.
// compact_for is NULL for the exact form. False if the buffer is full, or a cell has no compact form.
bool feed_cells(struct engine_slot *slot, const struct event_cells *cells, const Gbts__Geometry *compact_for,
                struct engine_event *event);
// The same for the dense form.
bool feed_dense_cells(struct engine_slot *slot, const struct event_cells *cells, const Gbts__Geometry *geometry,
                      struct engine_event *event);

#endif
