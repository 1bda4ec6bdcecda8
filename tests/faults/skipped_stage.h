// A fault that can be planted in any back end, a real card's too: a stage is launched, but does nothing.
#ifndef GBTS_TESTS_FAULTS_SKIPPED_STAGE_H
#define GBTS_TESTS_FAULTS_SKIPPED_STAGE_H

#include "kernels/host/state.h"

// Chooses the passes and rounds that have the fault.
typedef bool fault_filter(const struct pass *pass, enum engine_round round);

// A process has one such fault at a time. filter may be NULL.
void skip_stage(struct engine *engine, enum stage stage, fault_filter *filter);

#endif
