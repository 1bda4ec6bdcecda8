// Reads the table of surfaces that ACTS writes, and that traccc's older data sets hold (docs/acts.md).
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_SURFACES_TABLE_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_SURFACES_TABLE_H

#include "client/toolkit/detector/surfaces.h"

// It closes the source. A failure names file, line and cause.
bool surfaces_read_table(struct byte_source *source, const char *path, struct surfaces *surfaces,
                         struct failure *failure);

#endif
