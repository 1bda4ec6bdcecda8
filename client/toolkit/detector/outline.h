// What a module or a layer covers in the r-z plane: a thin rectangle, which may be inclined.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_OUTLINE_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_OUTLINE_H

#include <stdbool.h>

#include "client/toolkit/detector/plane.h"

struct range {
    double low, high;
};

#define EMPTY_RANGE ((struct range){INFINITY, -INFINITY})

static inline void range_include(struct range *range, double value)
{
    range->low = value < range->low ? value : range->low;
    range->high = value > range->high ? value : range->high;
}

static inline bool range_holds(struct range range, double value)
{
    return value >= range.low && value <= range.high;
}

static inline double range_middle(struct range range)
{
    return (range.low + range.high) / 2;
}

struct outline {
    Gbts__Layer__Type type;
    double normal_r, normal_z;  // a unit vector: (1, 0) for a barrel, (0, 1) for a disk
    struct range across, along; // along the normal, and along the surface
    struct range r, z, eta;
};

// All zero, which faces nowhere.
static inline bool outline_is_blank(const struct outline *outline)
{
    return outline->normal_r == 0 && outline->normal_z == 0;
}

static inline double outline_across(const struct outline *outline, double r, double z)
{
    return r * outline->normal_r + z * outline->normal_z;
}

static inline double outline_along(const struct outline *outline, double r, double z)
{
    return z * outline->normal_r - r * outline->normal_z;
}

// An outline that faces as the module does, and covers nothing yet.
struct outline outline_facing(const struct plane *module);
void outline_include(struct outline *outline, const struct plane *module);

#endif
