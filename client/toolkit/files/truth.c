#include "client/toolkit/files/truth.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/hit_map.h"
#include "client/toolkit/files/module_id.h"
#include "client/toolkit/files/truth_acts.h"
#include "client/toolkit/files/truth_parts.h"

static bool read_owners(const char *path, struct hit_map *owners, struct failure *failure)
{
    enum {
        HIT,
        PARTICLE,
        COLUMNS
    };
    static const struct table_column columns[COLUMNS] = {{"hit_id", NULL, true}, {"particle_id", NULL, true}};
    struct table *table = table_open(path, columns, COLUMNS, failure);
    while (table_next(table)) {
        uint64_t hit = table_integer(table, HIT, UINT64_MAX);
        if (!hit_map_add(owners, hit, table_integer(table, PARTICLE, TRUTH_UNKNOWN - 1)))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table) && hit_map_finish(owners, path, failure);
}

static bool read_hits(const char *event, const struct hit_map *owners, struct truth *truth, struct failure *failure)
{
    enum {
        HIT = MODULE_COLUMN_COUNT,
        POSITION,
        COLUMNS = POSITION + 3
    };
    static const struct table_column columns[COLUMNS] = {
        MODULE_COLUMNS, {"hit_id", NULL, true}, {"x", NULL, true}, {"y", NULL, true}, {"z", NULL, true}};
    char path[PATH_MAX];
    if (!event_find_file(event, "hits", path, failure) || !truth_keep_path(&truth->hits_path, path, failure))
        return false;
    size_t capacity = 0;
    struct table *table = table_open_with_modules(path, columns, COLUMNS, failure);
    while (table_next(table)) {
        struct truth_hit hit = {.cells_id = table_integer(table, HIT, UINT64_MAX)};
        const uint64_t *owner = hit_map_find(owners, hit.cells_id);
        hit.module = table_module(table);
        hit.particle = owner ? *owner : TRUTH_UNKNOWN;
        for (int i = 0; i < 3; i++)
            hit.position[i] = table_number(table, POSITION + i);
        if (!ARRAY_PUSH(truth->hits, truth->hit_count, capacity, hit))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}

static bool read_particles(const char *path, struct truth *truth, struct failure *failure)
{
    static const struct table_column columns[] = {PARTICLE_COLUMNS, {"particle_id", NULL, true}};
    size_t capacity = 0;
    struct table *table = table_open(path, columns, PARTICLE_COLUMN_COUNT + 1, failure);
    while (table_next(table)) {
        struct truth_particle particle = table_particle(table);
        particle.id = table_integer(table, PARTICLE_COLUMN_COUNT, TRUTH_UNKNOWN - 1);
        if (particle.id == 0)
            table_fail(table, "particle_id is 0, which stands for noise");
        if (!ARRAY_PUSH(truth->particles, truth->particle_count, capacity, particle))
            table_fail(table, OUT_OF_MEMORY);
    }
    return table_close(table);
}

static bool sort_particles(const char *path, struct truth *truth, struct failure *failure)
{
    array_sort(truth->particles, truth->particle_count, sizeof *truth->particles, compare_ids);
    for (size_t i = 1; i < truth->particle_count; i++)
        if (truth->particles[i].id == truth->particles[i - 1].id)
            return FAILED(failure, "%s: particle_id %" PRIu64 " is listed twice", path, truth->particles[i].id);
    return true;
}

// `path` is that of the -truth file, and becomes that of the particles. The first versions of ACTS wrote this layout
// too.
static bool read_trackml(const char *event, struct truth *truth, char path[PATH_MAX], struct failure *failure)
{
    static const char *const parts[] = {"particles", "particles_initial", NULL};
    struct hit_map owners = {0};
    bool ok = truth_keep_path(&truth->owners_path, path, failure) && read_owners(path, &owners, failure) &&
              read_hits(event, &owners, truth, failure) && truth_find_file(event, parts, path, failure) &&
              read_particles(path, truth, failure);
    hit_map_free(&owners);
    return ok;
}

static bool count_unlisted_particles(struct truth *truth, struct failure *failure)
{
    uint64_t *ids = calloc(truth->hit_count + 1, sizeof *ids);
    if (!ids)
        return FAILED(failure, OUT_OF_MEMORY);
    size_t count = 0;
    for (size_t i = 0; i < truth->hit_count; i++) {
        uint64_t id = truth->hits[i].particle;
        if (id != 0 && id != TRUTH_UNKNOWN && !truth_find_particle(truth, id))
            ids[count++] = id;
    }
    array_sort(ids, count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < count; i++)
        truth->unlisted_particles += i == 0 || ids[i] != ids[i - 1];
    free(ids);
    return true;
}

bool truth_read(const char *event, struct truth *truth, struct failure *failure)
{
    *truth = (struct truth){0};
    char path[PATH_MAX];
    struct failure absent;
    bool is_trackml = event_find_file(event, "truth", path, &absent);
    bool ok = (is_trackml ? read_trackml : truth_read_acts)(event, truth, path, failure) &&
              sort_particles(path, truth, failure) && count_unlisted_particles(truth, failure);
    if (!ok)
        truth_free(truth);
    return ok;
}

void truth_free(struct truth *truth)
{
    free(truth->particles);
    free(truth->hits);
    free(truth->hits_path);
    free(truth->owners_path);
    *truth = (struct truth){0};
}

bool truth_fail_on_module(const struct truth *truth, uint64_t module, struct failure *failure)
{
    failure_set(failure, "a true hit lies on module %" PRIu64 ", which is not in the geometry%s", module,
                module_id_rounding_hint(module));
    if (truth->hits_path)
        failure_prefix(failure, "%s", truth->hits_path);
    return false;
}

const struct truth_particle *truth_find_particle(const struct truth *truth, uint64_t id)
{
    struct truth_particle key = {.id = id};
    return truth->particle_count ? bsearch(&key, truth->particles, truth->particle_count, sizeof key, compare_ids)
                                 : NULL;
}
