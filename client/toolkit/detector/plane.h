// A module of a geometry as a rectangle in space.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_PLANE_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_PLANE_H

#include "client/toolkit/detector/vector.h"
#include "proto/detector.pb-c.h"

struct plane {
    struct vector centre, normal;
    struct vector axis[2];  // u and v
    double low[2], high[2]; // the outer edges of the cells
};

const Gbts__ModuleDesign *module_design(const Gbts__Geometry *geometry, size_t module);
// The local coordinate of its middle.
double channel_centre(const Gbts__Axis *axis, uint32_t channel);
struct plane module_plane(const Gbts__Geometry *geometry, size_t module);
struct vector plane_point(const struct plane *plane, double u, double v);
// Corners 0 to 3, in order round the edge.
struct vector plane_corner(const struct plane *plane, int corner);

#endif
