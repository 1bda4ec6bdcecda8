// The sensitive surfaces of ACTS or detray, as any of their files gives them, before they have cells. Units: mm.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_SURFACES_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_SURFACES_H

#include "client/toolkit/detector/module_list.h"
#include "client/toolkit/files/module_id.h"

// For a file without sensitive surfaces.
#define GEN3_HINT                                                                                                 \
    "Of a Gen3 geometry, ACTS's CSV, surface and material writers leave them out. Write it with "                 \
    "acts.json.TrackingGeometryJsonConverter().toFile(context, geometry, \"geometry.json\"), and give that file " \
    "with --digitization"

// The local coordinates of the first three are x and y.
enum shape {
    SHAPE_RECTANGLE,
    SHAPE_TRAPEZOID,
    SHAPE_OTHER_PLANE,
    SHAPE_ANNULUS,
    SHAPE_DISC,
    SHAPE_CYLINDER,
    SHAPE_CONE,
    SHAPE_WIRE,
    SHAPE_OTHER,
    SHAPES,
};

enum {
    SURFACE_BOUNDS = 4,
    MAX_VOLUMES = 1 << 12, // as in detray; ACTS has fewer
};

struct surface {
    struct placed_module module;
    enum {
        NAMED_BY_NUMBERS, // `numbers` is set, and the id is ACTS's
        NAMED_BY_ID,      // ACTS's
        NAMED_BY_DETRAY,  // numbers.volume is detray's index, and no entry of a hierarchy map can name the surface
    } naming;
    struct module_numbers numbers;
    bool may_be_passive; // only its id tells, once the ids' layout is known
    double thickness;    // 0 where the file has none
    enum shape shape;
    bool has_outline;       // else low and high are only large enough
    double low[2], high[2]; // a rectangle round it
};

// All zero is empty.
struct surfaces {
    size_t count, capacity;
    struct surface *items;
};

// `bounds` are the first values of ACTS's bounds of that shape, or zeros.
void surface_set_shape(struct surface *surface, enum shape shape, const double bounds[SURFACE_BOUNDS]);
bool surfaces_add(struct surfaces *surfaces, const struct surface *surface, struct failure *failure);

#endif
