#include "client/toolkit/files/output_guard.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/byte_source.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/path.h"
#include "client/toolkit/files/truth.h"
#include "proto/support/count_of.h"

struct guarded_file {
    dev_t device;
    ino_t inode;
    char *name;
};

struct output_guard {
    size_t count, capacity;
    struct guarded_file *outputs; // only regular files that are there: with none, no input is looked at
    bool lacks_memory;
    const char *clash;    // the first output that is an input
    char input[PATH_MAX]; // and that input
};

// A terminal, a pipe or /dev/null may well be both read and written.
static bool identify(const char *path, int stream, struct guarded_file *file)
{
    struct stat status;
    if (!path || (strcmp(path, "-") == 0 ? fstat(stream, &status) : stat(path, &status)) != 0)
        return false;
    *file = (struct guarded_file){status.st_dev, status.st_ino, NULL};
    return S_ISREG(status.st_mode);
}

static int compare_files(const void *left, const void *right)
{
    const struct guarded_file *a = left, *b = right;
    return a->device != b->device ? ORDER(a->device, b->device) : ORDER(a->inode, b->inode);
}

static void visit_folder(struct output_guard *guard, const char *folder,
                         void (*visit)(struct output_guard *guard, const char *path))
{
    DIR *stream = opendir(folder);
    if (!stream)
        return;
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (path_format(path, &(struct failure){0}, "%s/%s", folder, entry->d_name))
            visit(guard, path);
    closedir(stream);
}

static void guard_add_output(struct output_guard *guard, const char *path)
{
    struct guarded_file file;
    if (!identify(path, STDOUT_FILENO, &file))
        return;
    file.name = strdup(strcmp(path, "-") == 0 ? "standard output" : path);
    if (!file.name || !ARRAY_PUSH(guard->outputs, guard->count, guard->capacity, file)) {
        free(file.name);
        guard->lacks_memory = true;
    }
}

static bool is_settled(const struct output_guard *guard)
{
    return guard->count == 0 || guard->clash;
}

static void guard_input(struct output_guard *guard, const char *path)
{
    struct guarded_file file;
    if (is_settled(guard) || !identify(path, STDIN_FILENO, &file))
        return;
    const struct guarded_file *output = bsearch(&file, guard->outputs, guard->count, sizeof file, compare_files);
    if (!output)
        return;
    guard->clash = output->name;
    snprintf(guard->input, sizeof guard->input, "%s", input_name(path));
}

// Empty, as the shell leaves it for ">", or a table of an earlier seed or cluster.
static bool is_earlier_output(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char start[32] = "";
    bool is_empty = !fgets(start, sizeof start, file);
    fclose(file);
    return is_empty || strstr(start, "event,seed_id,") == start || strstr(start, "event,module,cells,") == start ||
           strstr(start, "event,vertex_id,") == start;
}

static bool find_part(const char *event, const char *part, char path[PATH_MAX])
{
    return event_find_file(event, part, path, &(struct failure){0});
}

static void guard_event(struct output_guard *guard, const char *event)
{
    static const char *const parts[] = {"cells", "spacepoint", TRUTH_PARTS, NULL};
    char path[PATH_MAX];
    guard_input(guard, event);
    bool is_prefix = access(event, F_OK) != 0;
    if (is_prefix && (find_part(event, "cells", path) || find_part(event, "spacepoint", path)))
        guard_input(guard, path);
    // Which of these the command reads shows only later, so a result that merely has such a name must pass.
    for (const char *const *part = parts; *part; part++)
        if (find_part(event, *part, path) && !is_earlier_output(path))
            guard_input(guard, path);
}

static void guard_events(struct output_guard *guard, char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count && !is_settled(guard); i++) {
        // A folder that cannot be expanded is not read, and its reader says why.
        struct event_list events = {.is_quiet = true};
        event_list_add(&events, arguments[i], &(struct failure){0});
        for (size_t j = 0; j < events.count; j++)
            guard_event(guard, events.items[j]);
        event_list_free(&events);
    }
}

static void guard_if_seeds(struct output_guard *guard, const char *path)
{
    if (length_before(path, "-seed.csv"))
        guard_input(guard, path);
}

bool outputs_check(const struct command_files *files, struct failure *failure)
{
    struct output_guard guard = {0};
    guard_add_output(&guard, files->output);
    for (size_t i = 0; i < files->more_output_count; i++)
        guard_add_output(&guard, files->more_outputs[i]);
    if (files->output_folder)
        visit_folder(&guard, files->output_folder, guard_add_output);
    array_sort(guard.outputs, guard.count, sizeof *guard.outputs, compare_files);

    for (size_t i = 0; i < COUNT_OF(files->inputs); i++)
        guard_input(&guard, files->inputs[i]);
    if (files->seeds && !is_settled(&guard) && event_is_folder(files->seeds))
        visit_folder(&guard, files->seeds, guard_if_seeds);
    else
        guard_input(&guard, files->seeds);
    guard_events(&guard, files->events, files->event_count);

    bool is_safe = !guard.clash && !guard.lacks_memory;
    if (guard.clash && files->output_folder)
        failure_set(failure, "%s holds the input %s, whose event's own files could be replaced: choose another folder",
                    files->output_folder, guard.input);
    else if (guard.clash)
        failure_set(failure, "writing to %s would destroy the input %s, which is the same file: choose another output",
                    guard.clash, guard.input);
    else if (guard.lacks_memory)
        failure_set(failure, OUT_OF_MEMORY);
    while (guard.count > 0)
        free(guard.outputs[--guard.count].name);
    free(guard.outputs);
    return is_safe;
}
