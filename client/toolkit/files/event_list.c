// Folders into their events.
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/cell_table.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/missed_event.h"
#include "client/toolkit/files/warning.h"
#include "proto/support/count_of.h"

// The paths in a folder, by kind.
struct folder_content {
    struct event_list prefixes, event_files, tables;
    struct event_list others; // of none of those kinds, or no regular files
    bool has_cells, has_points;
};

static bool push_owned(struct event_list *list, char *name)
{
    if (name && ARRAY_PUSH(list->items, list->count, list->capacity, name))
        return true;
    free(name);
    return false;
}

bool event_list_push(struct event_list *list, const char *name)
{
    return push_owned(list, strdup(name));
}

void event_list_free(struct event_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct event_list){0};
}

// By their stems first, so that converted files have the order of their sources.
static int compare_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = event_stem_order(a, event_stem_length(a), b);
    return order ? order : strcmp(a, b);
}

static bool is_same_or_gzipped(const char *name, const char *other)
{
    size_t length = strlen(name);
    return strncmp(name, other, length) == 0 && (!other[length] || strcmp(other + length, ".gz") == 0);
}

static void sort_without_repeats(struct event_list *list)
{
    array_sort(list->items, list->count, sizeof *list->items, compare_names);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (kept > 0 && is_same_or_gzipped(list->items[kept - 1], list->items[i]))
            free(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

static bool is_table(const char *path)
{
    return length_before(path, ".csv") || length_before(path, ".tsv");
}

static bool classify(struct folder_content *content, const char *path)
{
    if (length_before(path, EVENT_FILE_EXTENSION))
        return event_list_push(&content->event_files, path);
    content->has_cells |= length_before(path, "-cells.csv") > 0;
    content->has_points |= length_before(path, "-spacepoint.csv") > 0;
    if (path[event_prefix_length(path)])
        return push_owned(&content->prefixes, strndup(path, event_prefix_length(path)));
    return event_list_push(is_table(path) ? &content->tables : &content->others, path);
}

static bool take_entry(struct folder_content *content, const char *folder, const char *name)
{
    char *path;
    if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) < 0)
        return false;
    // A dangling link is listed, and fails when it is read.
    struct stat status;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    bool taken = is_special ? event_list_push(&content->others, path) : classify(content, path);
    free(path);
    return taken;
}

static bool list_folder(struct folder_content *content, const char *folder, struct failure *failure)
{
    DIR *stream = opendir(folder);
    if (!stream)
        return FAILED(failure, "cannot list it: %s", strerror(errno));
    int error = 0;
    for (const struct dirent *entry; !error && (errno = 0, entry = readdir(stream));)
        if (entry->d_name[0] != '.' && !take_entry(content, folder, entry->d_name))
            error = ENOMEM;
    error = error ? error : errno;
    closedir(stream);
    sort_without_repeats(&content->prefixes);
    sort_without_repeats(&content->event_files);
    sort_without_repeats(&content->tables);
    sort_without_repeats(&content->others);
    return !error || FAILED(failure, "cannot list it: %s", strerror(error));
}

static bool fail_as_ambiguous(const char *one, const char *other, struct failure *failure)
{
    return FAILED(failure, "it is a folder with events of two kinds, such as %s and %s: name the files that you mean",
                  basename(one), basename(other));
}

// Beside prefixes and event files lie tables of many other kinds, some of which have x, y and z.
static bool is_surely_an_event(const char *table)
{
    return length_before(table, "-cells.tsv") || length_before(table, "-spacepoint.tsv") || cell_table_is_at(table);
}

static bool check_one_kind(const struct folder_content *content, struct failure *failure)
{
    const struct event_list *chosen = content->prefixes.count ? &content->prefixes : &content->event_files;
    if (content->prefixes.count && content->event_files.count)
        return fail_as_ambiguous(content->prefixes.items[0], content->event_files.items[0], failure);
    for (size_t i = 0; chosen->count && i < content->tables.count; i++)
        if (is_surely_an_event(content->tables.items[i]))
            return fail_as_ambiguous(chosen->items[0], content->tables.items[i], failure);
    return true;
}

static bool push_prefix(struct event_list *list, const struct folder_content *content, const char *prefix)
{
    const char *part = content->has_cells ? "cells" : "spacepoint";
    if (!content->has_cells && !content->has_points)
        return event_list_push(list, prefix);
    char *name, path[PATH_MAX];
    if (asprintf(&name, "%s-%s.csv", prefix, part) < 0)
        return false;
    bool pushed = event_list_push(list, event_find_file(name, part, path, &(struct failure){0}) ? path : name);
    free(name);
    return pushed;
}

static bool push_events(struct event_list *list, const struct folder_content *content, struct failure *failure)
{
    const struct event_list *files = content->event_files.count ? &content->event_files : &content->tables;
    bool pushed = true;
    for (size_t i = 0; pushed && i < content->prefixes.count; i++)
        pushed = push_prefix(list, content, content->prefixes.items[i]);
    for (size_t i = 0; pushed && !content->prefixes.count && i < files->count; i++)
        pushed = event_list_push(list, files->items[i]);
    return pushed || FAILED(failure, OUT_OF_MEMORY);
}

// Gives each event that the folder seems to hold besides `events` its place among them.
static bool add_missed(struct event_list *events, const struct folder_content *content, bool is_quiet,
                       struct failure *failure)
{
    bool takes_tables = !content->prefixes.count && !content->event_files.count;
    struct folder_events known = {events->items, events->count, takes_tables};
    const struct event_list unused[] = {content->others, takes_tables ? (struct event_list){0} : content->tables};
    struct event_list missed = {0};
    bool pushed = true;
    for (size_t kind = 0; kind < COUNT_OF(unused); kind++) {
        for (size_t i = 0; pushed && i < unused[kind].count; i++) {
            char event[PATH_MAX];
            const char *path = unused[kind].items[i];
            if (!is_missed_event(&known, path, event))
                continue;
            if (!is_quiet && strcmp(event, path) != 0)
                toolkit_warn("%s seems to belong to an event that cannot be read from this folder. Its cells or space "
                             "points must be in a regular file that is named like the others', and plain or gzipped",
                             path);
            pushed = !*event || event_list_push(&missed, event);
        }
    }
    for (size_t i = 0; pushed && i < missed.count; i++)
        pushed = event_list_push(events, missed.items[i]);
    if (missed.count)
        sort_without_repeats(events);
    event_list_free(&missed);
    return pushed || FAILED(failure, OUT_OF_MEMORY);
}

bool event_list_add(struct event_list *list, const char *argument, struct failure *failure)
{
    if (!event_is_folder(argument))
        return event_list_push(list, argument) || FAILED(failure, OUT_OF_MEMORY);
    struct folder_content content = {0};
    struct event_list events = {0};
    bool added =
        list_folder(&content, argument, failure) && check_one_kind(&content, failure) &&
        push_events(&events, &content, failure) && add_missed(&events, &content, list->is_quiet, failure) &&
        (events.count ||
         FAILED(failure, "it is a folder with no events: no PREFIX-cells.csv, PREFIX-spacepoint.csv, other "
                         "table or *" EVENT_FILE_EXTENSION " file. Subfolders are not searched")) &&
        (ARRAY_RESERVE(list->items, list->capacity, list->count + events.count) || FAILED(failure, OUT_OF_MEMORY));
    if (added) {
        memcpy(list->items + list->count, events.items, events.count * sizeof *events.items);
        list->count += events.count;
        events.count = 0;
    }
    event_list_free(&events);
    event_list_free(&content.prefixes);
    event_list_free(&content.event_files);
    event_list_free(&content.tables);
    event_list_free(&content.others);
    return added || FAILED_IN(failure, "%s", argument);
}

bool event_list_expand(struct event_list *list, char *const *arguments, size_t count, struct failure *failure)
{
    *list = (struct event_list){0};
    for (size_t i = 0; i < count; i++)
        if (!event_list_add(list, arguments[i], failure))
            return false;
    return true;
}
