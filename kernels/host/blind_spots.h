// Where a track may cross a layer and leave no hit: between its modules, and in those that are off.
#ifndef GBTS_KERNELS_HOST_BLIND_SPOTS_H
#define GBTS_KERNELS_HOST_BLIND_SPOTS_H

#include "kernels/detector.h"

// Fills the detector's table `blind`, once its layers are described.
void blind_spots_find(uint32_t *blind, const struct detector *detector);

#endif
