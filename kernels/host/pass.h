// One launch: some jobs that share the arena.
#ifndef GBTS_KERNELS_HOST_PASS_H
#define GBTS_KERNELS_HOST_PASS_H

#include "kernels/host/state.h"

// The steps that each stage may take in the job's next try.
uint64_t pass_work_limit(const struct job *job, const struct engine *engine);

// Writes the jobs' entries in the slot, as pass_run does before it launches them.
struct pass pass_describe(struct engine_slot *slot, char *arena, struct job *const *jobs, uint32_t count,
                          double factor);

// Runs the jobs, each with estimate_capacity at this factor, and leaves each one's tally in it. They must fit that
// arena. Adds to the timing. False means that the device has failed.
bool pass_run(struct engine_slot *slot, char *arena, struct job *const *jobs, uint32_t count, double factor,
              struct engine_timing *timing, struct engine_error *error);

#endif
