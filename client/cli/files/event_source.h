// Makes a file readable twice, and an event file plain, so that its content can decide how it is read.
#ifndef GBTS_CLIENT_CLI_FILES_EVENT_SOURCE_H
#define GBTS_CLIENT_CLI_FILES_EVENT_SOURCE_H

#include "proto/failure.h"

// It must not be moved while it is open.
struct event_source {
    const char *name; // as given
    const char *path; // what to open: the name, or a copy in memory
    bool is_event_file;

    int copy;
    char copy_path[32];
};

// Copies standard input ("-"), a pipe or a gzipped event file. A file that cannot be opened is left for its reader to
// name. Call event_source_close in any case.
bool event_source_open(struct event_source *source, const char *name, struct failure *failure);
// In a failure that begins with the copy's path, puts the name in its place. `failure` is NULL when there was none.
void event_source_close(struct event_source *source, struct failure *failure);

#endif
