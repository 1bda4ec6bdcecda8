// An event between two ordinary ones, which must come out as they do alone whatever becomes of it.
#ifndef GBTS_TESTS_UNIT_ENGINE_MIXED_BATCH_H
#define GBTS_TESTS_UNIT_ENGINE_MIXED_BATCH_H

#include "tests/unit/engine/engine_fixture.h"

struct mixed_batch {
    struct engine_fixture fixture;
    struct event_cells ordinary[2];
    struct snapshot *alone[2];
    struct input inputs[3];
    struct engine_event events[3];
};

void mixed_batch_open(struct mixed_batch *mixed, int back_end, const char *settings);
void mixed_batch_close(struct mixed_batch *mixed);
// Returns the middle event, which the test may alter before it runs.
struct engine_event *mixed_batch_load(struct mixed_batch *mixed, struct input middle);
// Checks the neighbours, and returns the middle result.
struct engine_result mixed_batch_run(struct mixed_batch *mixed);
// Both in one.
struct engine_result mixed_batch_result(struct mixed_batch *mixed, struct input middle);

#endif
