// One event that has not been sent, as an event file.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_STORE_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_STORE_H

#include "client/toolkit/files/byte_source.h"
#include "client/toolkit/files/event_modules.h"

// Whether its content begins as our binary files do.
bool event_store_suits(const struct byte_source *source);
// The same for a regular file. It takes nothing from a pipe.
bool event_store_is_at(const char *path);

// A file that event_store_write could have made gives its cells or points, and any other becomes data->saved.
// `modules` may be NULL. Either way the caller frees *data. A failure does not name the file.
bool event_store_read(struct byte_source *source, const struct module_lookup *modules, struct event_data *data,
                      struct failure *failure);
// `words` are the cells in the compact form of the module table with that fingerprint, or NULL for the exact form.
bool event_store_write(const char *path, const struct event_data *data, const uint32_t *words, uint64_t fingerprint,
                       struct failure *failure);

// The event may be malformed in any way. Its exact columns are moved to *cells, not copied. *cells starts empty, and
// either way the caller frees it.
bool event_take_cells(Gbts__Event *event, const struct module_lookup *modules, struct event_cells *cells,
                      struct failure *failure);

// Fills in the runs of the cells, or the columns of the points. False when memory runs out. Either way the caller
// frees them with event_free_made.
bool event_make_runs(Gbts__Event *event, const struct event_cells *cells);
bool event_make_points(Gbts__Event *event, const struct event_points *points);
void event_free_made(Gbts__Event *event);

#endif
