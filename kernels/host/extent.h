#ifndef GBTS_KERNELS_HOST_EXTENT_H
#define GBTS_KERNELS_HOST_EXTENT_H

#include "kernels/detector.h"

// Of one of the equal patches of a module that is cut into `cuts` along each axis.
struct extent extent_of_patch(const struct detector *detector, const struct module *module, uint32_t cuts,
                              uint32_t patch);

#endif
