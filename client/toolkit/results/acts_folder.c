#include "client/toolkit/results/acts_folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_store.h"
#include "client/toolkit/files/output_guard.h"
#include "client/toolkit/files/path.h"
#include "proto/support/atomic_file.h"
#include "proto/support/count_of.h"

void acts_folder_close(struct acts_folder *folder)
{
    free(folder->numbers);
}

static bool claim_number(struct acts_folder *folder, uint64_t number, struct failure *failure)
{
    // Numbers mostly rise, and then there is nothing to search.
    for (size_t i = 0; number <= folder->highest && i < folder->count; i++)
        if (folder->numbers[i] == number)
            return FAILED(failure, "an earlier event has the number %" PRIu64 " too: use --renumber", number);
    folder->highest = number > folder->highest ? number : folder->highest;
    return ARRAY_PUSH(folder->numbers, folder->count, folder->capacity, number) || FAILED(failure, OUT_OF_MEMORY);
}

enum {
    WITH_SEEDS = 1,
    WITH_MEASUREMENTS = 2,
    WITH_CELLS = 4,
    WITH_ORIGINS = 8,
};

// The seeds come last, so that what they refer to is there whenever they are.
static const struct part {
    const char *name;
    void (*write)(FILE *file, const struct acts_event *event);
    unsigned content;
} parts[] = {
    {"measurement-simhit-map", acts_write_hit_map, WITH_MEASUREMENTS},
    {"cells", acts_write_cells, WITH_CELLS},
    {"measurements", acts_write_measurements, WITH_MEASUREMENTS},
    {"spacepoint", acts_write_points, WITH_SEEDS},
    {"spacepoint_pixel", acts_write_points_for_reader, WITH_SEEDS},
    {"seed-parameters", acts_write_parameters, WITH_SEEDS},
    {"seed-origin", acts_write_origins, WITH_ORIGINS},
    {"seed", acts_write_seeds, WITH_SEEDS},
};

static unsigned content_of(struct result_content asked, bool is_of_cells)
{
    unsigned seeds =
        (asked.seeds ? WITH_SEEDS : 0) | (asked.columns & (COLUMN(vertex) | COLUMN(round)) ? WITH_ORIGINS : 0);
    return is_of_cells ? seeds | WITH_MEASUREMENTS | (asked.columns & COLUMN(cell_index) ? WITH_CELLS : 0) : seeds;
}

static bool name_part(const struct acts_folder *folder, uint64_t number, const struct part *part, char path[PATH_MAX],
                      struct failure *failure)
{
    return path_format(path, failure, "%s/event%09" PRIu64 "-%s.csv", folder->path, number, part->name);
}

static bool check_replaces_nothing(const struct acts_folder *folder, uint64_t number, unsigned content,
                                   struct failure *failure)
{
    char path[PATH_MAX];
    struct stat status;
    for (const struct part *part = parts; !folder->overwrite && part < parts + COUNT_OF(parts); part++)
        if (part->content & content && name_part(folder, number, part, path, failure) && lstat(path, &status) == 0)
            return FAILED(failure, "%s is there already: choose another folder, or give --overwrite", path);
    return true;
}

bool acts_folder_check(const struct acts_folder *folder, struct result_content asked, const struct event_list *inputs,
                       struct failure *failure)
{
    const struct command_files files = {
        .output_folder = folder->path, .events = inputs->items, .event_count = inputs->count};
    if (!outputs_check(&files, failure))
        return false;
    bool knows_places = true;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *name = inputs->items[i];
        uint64_t number = folder->renumber ? NO_EVENT_NUMBER : event_number(name);
        // An event file may have a number inside it, or several events.
        if (number == NO_EVENT_NUMBER && knows_places) {
            knows_places = !event_store_is_at(name);
            number = knows_places || folder->renumber ? i : NO_EVENT_NUMBER;
        }
        bool is_surely_cells = !asked.seeds || length_before(name, "-cells.csv");
        if (number != NO_EVENT_NUMBER &&
            !check_replaces_nothing(folder, number, content_of(asked, is_surely_cells), failure))
            return false;
    }
    return true;
}

// Each run numbers its hits anew, so the ids in a file that stays would point to the wrong ones.
static bool check_leaves_nothing_stale(const struct acts_folder *folder, uint64_t number, unsigned content,
                                       struct failure *failure)
{
    char path[PATH_MAX];
    for (const struct part *part = parts; part < parts + COUNT_OF(parts); part++)
        if (!(part->content & content) && name_part(folder, number, part, path, failure) && access(path, F_OK) == 0)
            return FAILED(failure, "%s would not match the new files: choose another folder", path);
    return true;
}

static bool write_parts(const struct acts_folder *folder, uint64_t number, unsigned content,
                        const struct acts_event *event, struct failure *failure)
{
    struct atomic_file files[COUNT_OF(parts)];
    size_t count = 0;
    bool opened = true;
    for (const struct part *part = parts; opened && part < parts + COUNT_OF(parts); part++) {
        if (!(part->content & content))
            continue;
        char path[PATH_MAX];
        opened = name_part(folder, number, part, path, failure) && atomic_file_open(&files[count], path, failure);
        if (opened)
            part->write(files[count++].stream, event);
    }
    return atomic_files_finish(files, count, opened, failure);
}

bool acts_folder_write(struct acts_folder *folder, struct result_content asked, struct acts_event event,
                       struct failure *failure)
{
    const struct event_input *input = event.input;
    uint64_t number =
        folder->renumber || input->source_number == NO_EVENT_NUMBER ? input->number : input->source_number;
    event.position_errors = asked.columns & COLUMN(position_var_u);
    unsigned content = content_of(asked, !acts_event_is_points(&event));
    if (input->saved && content & WITH_CELLS)
        return FAILED(failure, "the cells of a replayed event cannot be written for ACTS: leave out --cells");
    if (!claim_number(folder, number, failure) || !check_replaces_nothing(folder, number, content, failure) ||
        !check_leaves_nothing_stale(folder, number, content, failure))
        return false;
    if (!acts_event_find_points(&event))
        return FAILED(failure, OUT_OF_MEMORY);
    folder->is_broken = !write_parts(folder, number, content, &event, failure);
    free(event.first_hit);
    return !folder->is_broken;
}
