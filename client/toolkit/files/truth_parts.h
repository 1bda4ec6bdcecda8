// What the readers of the two layouts of truth share. Each adds to a truth that truth_free can release at any point.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_TRUTH_PARTS_H
#define GBTS_CLIENT_TOOLKIT_FILES_TRUTH_PARTS_H

#include <limits.h>

#include "client/toolkit/files/table.h"
#include "client/toolkit/files/truth_data.h"

// A table of particles begins its columns with these, and numbers its own from PARTICLE_COLUMN_COUNT.
// clang-format off
#define PARTICLE_COLUMNS \
    {"vx", NULL, true}, {"vy", NULL, true}, {"vz", NULL, true}, {"px", NULL, true}, {"py", NULL, true}, \
    {"pz", NULL, true}, {"q", NULL, false}, {"particle_type", NULL, false}
// clang-format on
enum {
    PARTICLE_COLUMN_COUNT = 8
};

// All but its id.
struct truth_particle table_particle(struct table *table);

// The first of these files of the event that exists. The parts end with NULL. A failure names the first.
bool truth_find_file(const char *event, const char *const *parts, char path[PATH_MAX], struct failure *failure);

// Sets one of the truth's paths to a copy.
bool truth_keep_path(char **kept, const char *path, struct failure *failure);

#endif
