// Field maps as tables of r, z, Br and Bz: see docs/files.md.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_FIELD_MAP_READER_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_FIELD_MAP_READER_H

#include "proto/stored_file.h"

// Free it with field_map_free, unless a geometry has taken it.
Gbts__FieldMap *field_map_read(const char *path, struct failure *failure);
// NULL does nothing.
void field_map_free(Gbts__FieldMap *map);

// Bz at the origin.
float field_map_centre(const Gbts__FieldMap *map);
bool field_map_agrees(const Gbts__FieldMap *map, double field);
// The geometry takes the map over, in place of its field. It warns if that was another, as the links stay.
void field_map_install(Gbts__Geometry *geometry, Gbts__FieldMap *map);
// Whether the geometry's map agrees with its field, and covers its seeding layers. It warns of one that no magnet could
// give there, under that name.
bool field_map_suits(const Gbts__Geometry *geometry, const char *name, struct failure *failure);

#endif
