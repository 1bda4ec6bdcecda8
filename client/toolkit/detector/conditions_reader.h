// Makes a set of conditions from tables (docs/files.md) or traccc's JSON, and checks it against its modules.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_CONDITIONS_READER_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_CONDITIONS_READER_H

#include "proto/stored_file.h"

// How far a layer's true hits lie from the middle of their cells.
struct layer_shift {
    size_t hits;
    double mean[2], spread[2]; // mm, along u and v
    float shift[2];            // the mean, or 0 where the hits cannot tell it from 0
};

// Either path may be NULL, and so may the layers' shifts, which hold where the table gives a module none.
// The order of the rows does not change the result. Free it with conditions_free.
Gbts__Conditions *conditions_from_tables(const Gbts__ModuleTable *modules, const char *label, const char *modules_path,
                                         const char *masked_path, const struct layer_shift *shifts,
                                         struct failure *failure);

#endif
