// Reads a table with a row for each module, in the layout of TrackML's detectors.csv (docs/files.md).
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_DETECTOR_READER_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_DETECTOR_READER_H

#include "client/toolkit/detector/module_list.h"

// *list is overwritten. The caller frees it; after a failure, which names file, line and cause, it is empty.
bool detector_read(const char *path, struct module_list *list, struct failure *failure);

#endif
