// Tells an event that a folder's list would miss, such as event2-cells.csv.xz, from the other files that lie there.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_MISSED_EVENT_H
#define GBTS_CLIENT_TOOLKIT_FILES_MISSED_EVENT_H

#include "client/toolkit/files/event_files.h"

struct folder_events {
    char *const *items; // by event_stem_order
    size_t count;
    bool are_tables; // so that any table would be one
};

// For a path in the folder that is none of the events. It counts by an event's name with a further ending, by a name
// like the events' with another number, or by its content. `event` is then what to list for it, or is empty if it has
// its place already.
bool is_missed_event(const struct folder_events *events, const char *path, char event[PATH_MAX]);

#endif
