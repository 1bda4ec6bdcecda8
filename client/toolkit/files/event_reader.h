// Reads one EVENT argument. Safe from any thread.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_READER_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_READER_H

#include "client/toolkit/files/event_modules.h"

// `event` is a table of cells or space points, a prefix, or an event file; "-" is standard input. Rows keep the file's
// order. Modules, channels and activations (NaN too) are not judged: the daemon names a bad cell. `modules` may be
// NULL, and then an event file in the compact form fails.
// *data is overwritten. The caller frees it; after a failure, which names file, line and cause, it is empty.
bool event_load(const char *event, const struct module_lookup *modules, struct event_data *data,
                struct failure *failure);
// The same for a caller that takes only cells, and has no module table.
bool event_read(const char *event, struct event_cells *cells, struct failure *failure);

#endif
