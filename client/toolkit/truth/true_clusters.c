#include "client/toolkit/truth/true_clusters.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_files.h"
#include "client/toolkit/files/hit_map.h"
#include "client/toolkit/files/table.h"
#include "client/toolkit/files/warning.h"
#include "proto/module_table.h"

// mm. A hit further than this from its own cells was made for another geometry.
#define MAX_DISTANCE 1.0
#define SHARED UINT64_MAX

enum {
    HIT,
    CHANNEL,
    ACTIVATION = CHANNEL + 2,
    COLUMNS,
};

static const struct table_column columns[COLUMNS] = {{"hit_id", "measurement_id", true},
                                                     {"ch0", "channel0", true},
                                                     {"ch1", "channel1", true},
                                                     {"value", "activation", true}};

// One cluster for each true hit, with no cells yet.
static bool start_clusters(const Gbts__ModuleTable *table, struct true_clusters *clusters, struct failure *failure)
{
    const struct truth *truth = &clusters->truth;
    clusters->items = calloc(truth->hit_count + 1, sizeof *clusters->items);
    if (!clusters->items)
        return FAILED(failure, OUT_OF_MEMORY);
    for (const struct truth_hit *hit = truth->hits; clusters->count < truth->hit_count; hit++) {
        size_t module = module_table_find(table, hit->module);
        if (module == MODULE_NOT_FOUND)
            return truth_fail_on_module(truth, hit->module, failure);
        clusters->items[clusters->count++] =
            (struct true_cluster){truth_find_particle(truth, hit->particle), module, table->layer[module],
                                  VECTOR_OF(hit->position), .low = {UINT32_MAX, UINT32_MAX}};
    }
    return true;
}

// Cells that several hits of ACTS share belong to none of them alone.
static void mark_shared(struct hit_map *rows)
{
    size_t kept = 0;
    array_sort(rows->entries, rows->count, sizeof *rows->entries, compare_ids);
    for (size_t i = 0; i < rows->count; i++)
        if (kept > 0 && rows->entries[kept - 1].id == rows->entries[i].id)
            rows->entries[kept - 1].value = SHARED;
        else
            rows->entries[kept++] = rows->entries[i];
    rows->count = kept;
}

// From the id that cells carry to the row of their hit.
static bool index_hits(const char *event, const struct truth *truth, struct hit_map *rows, struct failure *failure)
{
    char path[PATH_MAX];
    if (!event_find_file(event, truth->is_of_acts ? TRUTH_ACTS_MAP : "hits", path, failure))
        return false;
    for (size_t i = 0; i < truth->hit_count; i++)
        if (!hit_map_add(rows, truth->hits[i].cells_id, i))
            return FAILED(failure, OUT_OF_MEMORY);
    if (truth->is_of_acts)
        mark_shared(rows);
    return hit_map_finish(rows, path, failure);
}

static void add_cell(struct table *table, const Gbts__ModuleDesign *design, struct true_cluster *cluster)
{
    const Gbts__Axis *axes[] = {design->axis0, design->axis1};
    double weight = table_number(table, ACTIVATION);
    if (weight < 0)
        table_fail(table, "the activation is %g, but must not be negative", weight);
    for (int i = 0; i < 2 && weight > 0; i++) {
        uint32_t channel = table_integer(table, CHANNEL + i, axes[i]->channels - 1);
        cluster->centre[i] += weight * channel_centre(axes[i], channel);
        cluster->low[i] = channel < cluster->low[i] ? channel : cluster->low[i];
        cluster->high[i] = channel > cluster->high[i] ? channel : cluster->high[i];
    }
    cluster->weight += weight;
}

static bool read_cells(const char *event, const Gbts__Geometry *geometry, const struct hit_map *rows,
                       struct true_clusters *clusters, struct failure *failure)
{
    char path[PATH_MAX];
    if (!event_find_file(event, "cells", path, failure))
        return false;
    struct true_cluster *items = clusters->items;
    struct table *table = table_open(path, columns, COLUMNS, failure);
    while (table_next(table)) {
        uint64_t hit = table_integer(table, HIT, UINT64_MAX);
        const uint64_t *row = hit_map_find(rows, hit);
        if (!row && clusters->truth.is_of_acts)
            table_fail(table, "measurement %" PRIu64 " is not in the event's -" TRUTH_ACTS_MAP " file", hit);
        else if (!row)
            table_fail(table, "hit_id %" PRIu64 " is not in the event's -hits file", hit);
        else if (*row != SHARED && items[*row].layer >= 0)
            add_cell(table, module_design(geometry, items[*row].module), &items[*row]);
    }
    return table_close(table);
}

static int along_tracks(const void *left, const void *right)
{
    const struct true_cluster *a = left, *b = right;
    if (a->particle != b->particle)
        return ORDER(a->particle->id, b->particle->id);
    int by_radius = ORDER(vector_radius(a->position), vector_radius(b->position));
    return by_radius ? by_radius : ORDER(a->module, b->module);
}

// A true point can lie anywhere in a long cluster that the module's edge has cut short.
static double cluster_diagonal(const Gbts__ModuleDesign *design, const struct true_cluster *cluster)
{
    return hypot(axis_edge(design->axis0, cluster->high[0] + 1) - axis_edge(design->axis0, cluster->low[0]),
                 axis_edge(design->axis1, cluster->high[1] + 1) - axis_edge(design->axis1, cluster->low[1]));
}

static bool finish_clusters(const Gbts__Geometry *geometry, struct true_clusters *clusters, struct failure *failure)
{
    size_t kept = 0;
    for (size_t i = 0; i < clusters->count; i++) {
        struct true_cluster cluster = clusters->items[i];
        if (!cluster.particle || !(cluster.weight > 0))
            continue;
        cluster.centre[0] /= cluster.weight;
        cluster.centre[1] /= cluster.weight;
        struct plane plane = module_plane(geometry, cluster.module);
        struct vector at = cluster.position, measured = plane_point(&plane, cluster.centre[0], cluster.centre[1]);
        double distance = vector_length(vector_minus(at, measured));
        double slack =
            clusters->truth.is_of_acts ? cluster_diagonal(module_design(geometry, cluster.module), &cluster) : 0;
        if (!(distance <= MAX_DISTANCE + slack))
            return FAILED(failure,
                          "%s: the hit at %g, %g, %g lies %.3g mm from its cells: is the event of this geometry?",
                          clusters->truth.hits_path, at.x, at.y, at.z, distance);
        clusters->items[kept++] = cluster;
    }
    clusters->count = kept;
    array_sort(clusters->items, kept, sizeof *clusters->items, along_tracks);
    return true;
}

bool true_clusters_read(const char *event, const Gbts__Geometry *geometry, struct true_clusters *clusters,
                        struct failure *failure)
{
    *clusters = (struct true_clusters){0};
    struct hit_map rows = {0};
    bool ok = truth_read(event, &clusters->truth, failure) && start_clusters(geometry->modules, clusters, failure) &&
              index_hits(event, &clusters->truth, &rows, failure) &&
              read_cells(event, geometry, &rows, clusters, failure) && finish_clusters(geometry, clusters, failure);
    hit_map_free(&rows);
    if (ok && clusters->truth.unlisted_particles > 0)
        toolkit_warn("%s: the true hits name %zu particles that the file of particles lacks; nothing is learned from "
                     "those",
                     event, clusters->truth.unlisted_particles);
    return ok;
}

void true_clusters_free(struct true_clusters *clusters)
{
    truth_free(&clusters->truth);
    free(clusters->items);
    *clusters = (struct true_clusters){0};
}
