// ACTS's digitisation JSON: how the modules of a volume, of a layer or of one id are cut into cells.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_DIGITIZATION_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_DIGITIZATION_H

#include "client/toolkit/detector/module_list.h"
#include "client/toolkit/files/module_id.h"

enum segmentation_kind {
    SEGMENTATION_NONE, // the entry only smears hits
    SEGMENTATION_GRID, // channel0 along local x, channel1 along local y
    SEGMENTATION_OTHER,
};

struct segmentation {
    uint64_t key; // the entry's volume, layer, sensitive and extra numbers, packed
    enum segmentation_kind kind;
    // Of a grid. Its thickness is 0 where the entry gives none, and strips may have no runs along their second axis.
    struct sensor sensor;
};

struct digitization {
    size_t count;
    struct segmentation *entries; // by rising key
};

// "-" is standard input. The caller frees *digitization, also after a failure, which names the file and the entry.
bool digitization_read(const char *path, struct digitization *digitization, struct failure *failure);
void digitization_free(struct digitization *digitization);

// The module's own entry, or else that of its layer, of its volume or of the whole detector. NULL when there is none.
const struct segmentation *digitization_find(const struct digitization *digitization, struct module_numbers module,
                                             uint8_t extra);

#endif
