// Reads a detector of ACTS or traccc: its surfaces, from a table or JSON, and its digitisation JSON (docs/acts.md).
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_ACTS_DETECTOR_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_ACTS_DETECTOR_H

#include "client/toolkit/detector/surfaces.h"

struct acts_source {
    const char *surfaces, *digitization; // paths
    double thickness;                    // mm, for entries without one. With 0 it is the surface's
};

// What the user should hear of. Modules of the first two kinds get a placeholder for a sensor.
enum acts_warning {
    ACTS_UNSEGMENTED, // no entry, or one that only smears
    ACTS_NO_GRID,     // not a plane, or its cells are no grid in x and y
    ACTS_UNCOVERED,   // it reaches beyond its cells
    ACTS_WARNINGS,
};

struct acts_findings {
    bool has_old_ids;  // they end with the module's number, where newer ones have 8 more bits
    size_t detray_ids; // modules without an id of ACTS
    struct acts_warned_modules {
        size_t modules;
        bool in_volume[MAX_VOLUMES];
        size_t of_shape[SHAPES];
    } warnings[ACTS_WARNINGS];
};

// *list and *findings are overwritten. The caller frees the list; after a failure, which names the file, it is empty.
bool acts_detector_read(const struct acts_source *source, struct module_list *list, struct acts_findings *findings,
                        struct failure *failure);

#endif
