// The columns that name and place a module, which every layout of detector table has.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_PLACEMENT_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_PLACEMENT_H

#include "client/toolkit/detector/module_list.h"
#include "client/toolkit/files/module_id.h"

// A format begins its columns with these, and numbers its own from PLACEMENT_COLUMN_COUNT.
// clang-format off
#define PLACEMENT_COLUMNS MODULE_COLUMNS, \
    {"cx", NULL, true}, {"cy", NULL, true}, {"cz", NULL, true}, \
    {"rot_xu", NULL, true}, {"rot_yu", NULL, true}, {"rot_zu", NULL, true}, \
    {"rot_xv", NULL, true}, {"rot_yv", NULL, true}, {"rot_zv", NULL, true}
// clang-format on
enum {
    PLACEMENT_COLUMN_COUNT = MODULE_COLUMN_COUNT + 9
};

struct placed_module table_placement(struct table *table);

#endif
