// Warns of a detector that can be served, but whose lengths make more sense in another unit.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_UNIT_WARNINGS_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_UNIT_WARNINGS_H

#include "client/toolkit/detector/module_list.h"

// Through toolkit_warn. `source` names the table.
void warn_of_units(const struct module_list *list, const char *source);

#endif
