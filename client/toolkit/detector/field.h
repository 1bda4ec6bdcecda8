// A geometry's magnetic field.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_FIELD_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_FIELD_H

#include "client/toolkit/detector/vector.h"
#include "proto/detector.pb-c.h"

// Tesla.
struct vector field_of_map(const Gbts__FieldMap *map, struct vector point);
struct vector field_of_geometry(const Gbts__Geometry *geometry, struct vector point);
// The uniform field along z that would turn a track in phi as much as the field at that point does.
double field_that_bends(const Gbts__Geometry *geometry, struct vector point, struct vector direction);

#endif
