// The truth as ACTS and traccc write it: simulated hits, particles, and a map from measurements to rows of hits.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TRUTH_ACTS_H
#define GBTS_CLIENT_TOOLKIT_FILES_TRUTH_ACTS_H

#include "client/toolkit/files/truth_parts.h"

// Leaves the particles unsorted, and gives the path of their file.
bool truth_read_acts(const char *event, struct truth *truth, char particles_path[PATH_MAX], struct failure *failure);

#endif
