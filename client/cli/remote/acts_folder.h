// A folder of results, with files for each event that are named as ACTS names them.
#ifndef GBTS_CLIENT_CLI_REMOTE_ACTS_FOLDER_H
#define GBTS_CLIENT_CLI_REMOTE_ACTS_FOLDER_H

#include "client/cli/remote/event_input.h"
#include "client/cli/remote/request_options.h"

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
bool acts_folder_check(const struct acts_folder *folder, const struct request_options *request,
                       const struct event_list *inputs, struct failure *failure);

// Both give false after a message. The second refuses an event whose number has been written, that would replace a file
// without `overwrite`, or of which an earlier run left files that would no longer match.
bool acts_folder_open(const struct acts_folder *folder);
bool acts_folder_write(struct acts_folder *folder, const struct request_options *request,
                       const struct event_input *input, const gbts_result *result, const gbts_client *client);
// Also for one that was not opened.
void acts_folder_close(struct acts_folder *folder);

#endif
