// Every byte of an engine's result, kept to compare later results with.
#ifndef GBTS_TESTS_SUPPORT_SNAPSHOT_H
#define GBTS_TESTS_SUPPORT_SNAPSHOT_H

#include "kernels/engine.h"

struct snapshot;

// One block from malloc. NULL without memory.
struct snapshot *snapshot_take(const struct engine_result *result);
bool snapshot_matches(const struct snapshot *snapshot, const struct engine_result *result);

#endif
