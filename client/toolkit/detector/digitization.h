// The digitisation JSON of ACTS and traccc: how the modules of a volume, of a layer or of one id are cut into cells.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_DIGITIZATION_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_DIGITIZATION_H

#include "client/toolkit/detector/hierarchy_map.h"
#include "client/toolkit/detector/module_list.h"

enum segmentation_kind {
    SEGMENTATION_NONE, // there is no entry, or it only smears hits
    SEGMENTATION_GRID, // channel0 along local x, channel1 along local y
    SEGMENTATION_OTHER,
};

// A struct sensor takes 2 kB and a file may have an entry for each module, so the entries share one array of runs.
struct digitization {
    bool has_header;
    struct hierarchy_map map;
    size_t count, capacity;
    struct segmentation *entries;
    size_t run_count, run_capacity;
    struct pitch_run *runs;
};

// "-" is standard input. The caller frees *digitization, also after a failure, which names the file and the entry.
bool digitization_read(const char *path, struct digitization *digitization, struct failure *failure);
void digitization_free(struct digitization *digitization);

// Fills *sensor for a grid. Its thickness is 0 where the entry gives none, and strips may have no runs along their
// second axis.
enum segmentation_kind digitization_find(const struct digitization *digitization, struct module_numbers module,
                                         uint8_t extra, struct sensor *sensor);

#endif
