// Which stages an event goes through, and where its buffers lie in the arena.
#ifndef GBTS_KERNELS_HOST_PLAN_H
#define GBTS_KERNELS_HOST_PLAN_H

#include "kernels/host/state.h"

// A bit for each stage that the job's next try runs in that round.
uint32_t plan_stages(const struct job *job, enum engine_round round);

// The bytes that the job takes with that capacity.
size_t plan_bytes(const struct job *job, const struct capacity *capacity);
// The same, and points the buffers into the memory at `base`. Those that no running stage names are left alone.
size_t plan_buffers(const struct job *job, const struct capacity *capacity, char *base, struct buffers *buffers);

#endif
