// Reads the truth of an event.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TRUTH_H
#define GBTS_CLIENT_TOOLKIT_FILES_TRUTH_H

#include "client/toolkit/files/truth_data.h"
#include "proto/support/failure.h"

// Every PREFIX-PART.csv that truth_read may open.
#define TRUTH_PARTS "hits", "simhits", "truth", "particles", "particles_initial", "particles_simulated", TRUTH_ACTS_MAP

// Reads the truth of a prefix: TrackML's where it has a -truth file, and else ACTS's (docs/acts.md). Hits that a -truth
// file lacks have the particle TRUTH_UNKNOWN. *truth is overwritten. The caller frees it; after a failure it is empty.
bool truth_read(const char *event, struct truth *truth, struct failure *failure);
void truth_free(struct truth *truth);

// Says that a hit lies on a module which the geometry lacks, names the file of hits, and gives false.
bool truth_fail_on_module(const struct truth *truth, uint64_t module, struct failure *failure);

// NULL when there is none with that id.
const struct truth_particle *truth_find_particle(const struct truth *truth, uint64_t id);

#endif
