// What EVENT arguments name: the events of a folder, and the files PREFIX-PART.csv of one event.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_EVENT_FILES_H
#define GBTS_CLIENT_TOOLKIT_FILES_EVENT_FILES_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/support/failure.h"

#define EVENT_FILE_EXTENSION ".gbts"
#define DECIMAL_DIGITS "0123456789"
#define NO_EVENT_NUMBER UINT64_MAX

// EVENT arguments, none of which is a folder of events. All zero is empty.
struct event_list {
    size_t count, capacity;
    char **items;
    bool is_quiet; // set it to get no warnings from event_list_add
};

// Copies the arguments, with each folder replaced by its events in natural order: by name, with digits taken as
// numbers. A folder's events are one of:
//   - its prefixes, each given as its -cells file; if none has one, as its -spacepoint file; else bare. A prefix that
//     lacks the file is still listed, so that it fails by name and the others keep their places;
//   - its event files, *.gbts;
//   - its tables, *.csv and *.tsv.
// A file that looks like a further event, but is not named as one, gets a warning and a place that fails when read.
// A folder with none, or with two kinds, fails. Either way the caller frees *list.
bool event_list_expand(struct event_list *list, char *const *arguments, size_t count, struct failure *failure);
// Appends one argument in the same way. After a failure the list is as it was.
bool event_list_add(struct event_list *list, const char *argument, struct failure *failure);
// Appends the name as it is. False when memory runs out.
bool event_list_push(struct event_list *list, const char *name);
void event_list_free(struct event_list *list);

// Whether the argument is a folder, and not also a prefix.
bool event_is_folder(const char *event);
// The length of PREFIX where `event` is its -cells, -spacepoint or -hits file, else its whole length.
size_t event_prefix_length(const char *event);
// The length without that, and without the extension of a table or an event file.
size_t event_stem_length(const char *event);
// Compares the first `length` bytes of `stem` with the stem of `event`, with digits taken as numbers.
int event_stem_order(const char *stem, size_t length, const char *event);
// N where the last part of that stem is eventN, as in ACTS and TrackML, else NO_EVENT_NUMBER.
uint64_t event_number(const char *event);
// Finds PREFIX-PART.csv, or else PREFIX-PART.csv.gz, also with the extensions in capitals. `event` is a prefix or one
// of the three files above.
bool event_find_file(const char *event, const char *part, char path[PATH_MAX], struct failure *failure);
// Makes the folder, but not its parents, unless it is there.
bool event_make_folder(const char *folder, struct failure *failure);
// The length of the name without its ending and any ".gz" after that, in either case. 0 when it does not end so.
size_t length_before(const char *name, const char *ending);

#endif
