#ifndef GBTS_KERNELS_HOST_EXTENT_H
#define GBTS_KERNELS_HOST_EXTENT_H

#include "kernels/detector.h"

// A box in cylindrical coordinates is much larger than a module that spans a wide angle, so that is cut into patches.
uint32_t extent_cuts(const struct extent *whole);
// Of one of the equal patches of a module that is cut into `cuts` along each axis.
struct extent extent_of_patch(const struct detector *detector, const struct module *module, uint32_t cuts,
                              uint32_t patch);

#endif
