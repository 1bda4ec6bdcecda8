// Where the straight tracks from the beam line through a bin leave their next hit.
#ifndef GBTS_KERNELS_HOST_NEXT_LAYERS_H
#define GBTS_KERNELS_HOST_NEXT_LAYERS_H

#include "kernels/detector.h"

// Sets `next`, by layer, to the sectors in which it may be the next, and returns those in which there may be none.
// `dark` has, by bin, the sectors that lack a live module.
uint64_t next_layers_find(const struct detector *detector, uint32_t bin, float max_z0, const uint64_t *dark,
                          uint64_t *next);

#endif
