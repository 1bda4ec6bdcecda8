// What an event is likely to need, and what it has cost. No result depends on either.
#ifndef GBTS_KERNELS_HOST_ESTIMATE_H
#define GBTS_KERNELS_HOST_ESTIMATE_H

#include "kernels/host/state.h"

// Sets the job's guess and its budget.
void estimate_needs(struct job *job, const struct physics *physics);
// Detectors differ tenfold in their edges, so the guess follows the last events.
void estimate_learn(const struct job *job, const struct physics *physics);
// For a job whose edges have been counted.
void estimate_from_edges(struct job *job);

// What the job is known to need and, for the rest of the graph, `factor` times its guess.
struct capacity estimate_capacity(const struct job *job, double factor);

// Whether making the edges that the job's last try has counted would pass its budget.
bool estimate_edges_are_costly(const struct job *job);
// The work of the job's last try, which had this capacity and limit, in the units of engine_result.
uint64_t estimate_work(const struct job *job, const struct capacity *capacity, uint64_t max_work);

#endif
