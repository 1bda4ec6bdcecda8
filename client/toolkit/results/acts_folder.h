// A folder of results, with files for each event that are named as ACTS names them.
#ifndef GBTS_CLIENT_TOOLKIT_RESULTS_ACTS_FOLDER_H
#define GBTS_CLIENT_TOOLKIT_RESULTS_ACTS_FOLDER_H

#include "client/toolkit/files/event_files.h"
#include "client/toolkit/results/acts_layouts.h"

// The caller sets the first three, and the rest to zero.
struct acts_folder {
    const char *path;
    bool renumber, overwrite;
    bool is_broken; // a file could not be written, so the next is not worth trying
    size_t count, capacity;
    uint64_t *numbers, highest; // of the events written
};

// Before any work. Fails on a folder that holds any of the inputs, whose own files have the same names, and on a file
// that would be replaced, as far as the inputs' names tell.
bool acts_folder_check(const struct acts_folder *folder, struct result_content asked, const struct event_list *inputs,
                       struct failure *failure);

// Writes all of the event's files, or none. It refuses an event whose number has been written, that would replace a
// file without `overwrite`, or of which an earlier run left files that would no longer match.
bool acts_folder_write(struct acts_folder *folder, struct result_content asked, struct acts_event event,
                       struct failure *failure);
void acts_folder_close(struct acts_folder *folder);

#endif
