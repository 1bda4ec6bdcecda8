#include "client/toolkit/files/missed_event.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/toolkit/files/cell_table.h"
#include "proto/event_file.h"

struct stem {
    const char *path;
    size_t length;
};

static int compare_with_event(const void *key, const void *event)
{
    const struct stem *stem = key;
    return event_stem_order(stem->path, stem->length, *(char *const *)event);
}

static bool is_listed(const struct folder_events *events, const char *path, size_t length)
{
    return events->count &&
           bsearch(&(struct stem){path, length}, events->items, events->count, sizeof(char *), compare_with_event);
}

// As event1-truth.csv and event1.svg do beside event1.
static bool goes_with_listed(const struct folder_events *events, const char *path)
{
    for (size_t length = basename(path) - path + 1; length <= strlen(path); length++)
        if (!isalnum((unsigned char)path[length]) && is_listed(events, path, length))
            return true;
    return false;
}

// Cuts endings off until it is named as an event is. False when it never is.
static bool cut_to_event_name(char *path, bool takes_tables)
{
    for (char *dot; (dot = strrchr(basename(path), '.')); *dot = '\0')
        if (takes_tables ? path[event_stem_length(path)]
                         : path[event_prefix_length(path)] || length_before(path, EVENT_FILE_EXTENSION))
            return true;
    return false;
}

// The length of the start of `name` that is the stem of `model` with other numbers. 0 when there is none.
static size_t numbered_like(const char *name, const char *model)
{
    const char *at = name, *end = model + event_stem_length(model);
    if (model + strcspn(model, DECIMAL_DIGITS) >= end)
        return 0;
    while (model < end) {
        bool are_numbers = isdigit((unsigned char)*model) && isdigit((unsigned char)*at);
        if (!are_numbers && tolower((unsigned char)*model) != tolower((unsigned char)*at))
            return 0;
        model += are_numbers ? strspn(model, DECIMAL_DIGITS) : 1;
        at += are_numbers ? strspn(at, DECIMAL_DIGITS) : 1;
    }
    bool may_be_date = at == name + strspn(name, DECIMAL_DIGITS) && *at != '.';
    return isalnum((unsigned char)*at) || may_be_date ? 0 : (size_t)(at - name);
}

static bool holds_event(const char *path)
{
    Gbts__EventFile *file = event_file_read(path, &(struct failure){0});
    bool is_event_file = file != NULL;
    event_file_free(file);
    return is_event_file || cell_table_is_at(path);
}

// The length of the path's start that names its event. 0 when nothing suggests one.
static size_t guess_stem(const struct folder_events *events, const char *path, bool is_regular)
{
    if (goes_with_listed(events, path))
        return 0;
    const char *name = basename(path);
    size_t length = events->count ? numbered_like(name, basename(events->items[0])) : 0;
    if (!length && is_regular && holds_event(path))
        length = strcspn(name, ".");
    return length ? (size_t)(name - path) + length : 0;
}

bool is_missed_event(const struct folder_events *events, const char *path, char event[PATH_MAX])
{
    struct stat status;
    mode_t mode = stat(path, &status) == 0 ? status.st_mode : S_IFREG;
    snprintf(event, PATH_MAX, "%s", path);
    bool is_named = !S_ISDIR(mode) && cut_to_event_name(event, events->are_tables);
    size_t length = is_named ? event_stem_length(event) : guess_stem(events, path, S_ISREG(mode));
    if (is_named && is_listed(events, path, length)) {
        char found[PATH_MAX];
        bool lacks_cells =
            length_before(event, "-cells.csv") && !event_find_file(event, "cells", found, &(struct failure){0});
        *event = '\0';
        return lacks_cells;
    }
    // To open a pipe could wait for ever, so it gets a name that does not lead to it.
    snprintf(event, PATH_MAX, "%.*s%s", (int)length, path, S_ISREG(mode) || S_ISDIR(mode) ? "" : " (no regular file)");
    return length > 0;
}
