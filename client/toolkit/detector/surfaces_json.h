// Reads the surfaces from detray's geometry JSON, or from any of ACTS's (docs/acts.md). The keys tell which it is.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_SURFACES_JSON_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_SURFACES_JSON_H

#include "client/toolkit/detector/surfaces.h"

// It closes the source. A failure names file, place and cause.
bool surfaces_read_json(struct byte_source *source, const char *path, struct surfaces *surfaces,
                        struct failure *failure);

#endif
