// A geometry's seeding tables as JSON that a person can edit. docs/files.md has the format.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_TABLES_JSON_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_TABLES_JSON_H

#include "client/toolkit/detector/derive.h"

#define TABLES_FORMAT "gbts-tables"
#define TABLES_VERSION 1

// By the numbers of Layer.Type and Layer.Width. Each list ends with NULL.
extern const char *const layer_type_names[], *const layer_width_names[];

// "-" is standard output.
bool tables_export(const char *path, const Gbts__Geometry *geometry, struct failure *failure);

// Replaces all of the geometry but its modules. *missing gets the number of bin pairs that the settings would derive
// for the new bins, and that the file lacks. "-" is standard input. A failure names the file and the place in it, and
// leaves a geometry that can only be freed.
bool tables_load(const char *path, const struct derivation *settings, Gbts__Geometry *geometry, size_t *missing,
                 struct failure *failure);

#endif
