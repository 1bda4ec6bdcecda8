// Reads a detector from a table of surfaces, as ACTS and traccc have it, and its digitisation JSON (docs/acts.md).
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_ACTS_DETECTOR_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_ACTS_DETECTOR_H

#include "client/toolkit/detector/module_list.h"

// What the user should hear of. Modules of the first two kinds get a placeholder for a sensor.
enum acts_warning {
    ACTS_UNSEGMENTED, // no entry, or one that only smears
    ACTS_NO_GRID,     // not a plane, or its cells are no grid in x and y
    ACTS_UNCOVERED,   // it reaches beyond its cells
    ACTS_WARNINGS,
};

struct acts_findings {
    bool has_old_ids; // they end with the module's number, where newer ones have 8 more bits
    struct acts_warned_modules {
        size_t modules;
        bool in_volume[UINT8_MAX + 1];
    } warnings[ACTS_WARNINGS];
};

// *list and *findings are overwritten. The caller frees the list; after a failure, which names the file, it is empty.
bool acts_detector_read(const char *table_path, const char *digitization_path, struct module_list *list,
                        struct acts_findings *findings, struct failure *failure);

#endif
