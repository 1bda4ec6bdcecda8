// An event between two ordinary ones, which must come out as they do alone whatever becomes of it.
#ifndef GBTS_TESTS_UNIT_ENGINE_SANDWICH_H
#define GBTS_TESTS_UNIT_ENGINE_SANDWICH_H

#include "tests/unit/engine/stand.h"

struct sandwich {
    struct stand stand;
    struct event_cells bread[2];
    struct snapshot *alone[2];
    struct input inputs[3];
    struct engine_event events[3];
};

void sandwich_open(struct sandwich *sandwich, int back_end, const char *settings);
void sandwich_close(struct sandwich *sandwich);
// Returns the middle event, which the test may alter before it runs.
struct engine_event *sandwich_load(struct sandwich *sandwich, struct input filling);
// Checks the neighbours, and returns the middle result.
struct engine_result sandwich_run(struct sandwich *sandwich);
// Both in one.
struct engine_result sandwich_result(struct sandwich *sandwich, struct input filling);

#endif
