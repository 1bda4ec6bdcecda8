// Every column and counter of service.proto, listed once. The engine, the daemon, the library and gbtsctl make their
// structs, checks and copies from these lists, so this header includes nothing of ours.
#ifndef GBTS_PROTO_COLUMNS_H
#define GBTS_PROTO_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// clang-format off
// The columns of an Event, by group. Those of a group are equally long, but an optional one may be empty instead.
// X(name, type, optional)
#define RUN_COLUMNS(X) \
    X(run_module, uint64_t, 0) \
    X(run_length, uint32_t, 0)
#define COMPACT_COLUMNS(X) \
    X(compact, uint32_t, 0)
#define DENSE_COLUMNS(X) \
    X(dense, uint32_t, 0)
#define EXACT_COLUMNS(X) \
    X(channel0, uint32_t, 0) \
    X(channel1, uint32_t, 0) \
    X(activation, float, 0)
#define POINT_COLUMNS(X) \
    X(point_module, uint64_t, 0) \
    X(point_x, float, 0) \
    X(point_y, float, 0) \
    X(point_z, float, 0) \
    X(point_width, float, 1)
#define EVENT_COLUMNS(X) RUN_COLUMNS(X) COMPACT_COLUMNS(X) DENSE_COLUMNS(X) EXACT_COLUMNS(X) POINT_COLUMNS(X)

// The columns of Seeds, Measurements and Vertices.
// X(name, type, its length in struct result_lengths, its name in gbts.h or 0)
#define SEED_COLUMNS(X) \
    X(quality, float, seeds, GBTS_SEED_QUALITY) \
    X(q_over_pt, float, seeds, GBTS_SEED_Q_OVER_PT) \
    X(phi, float, seeds, GBTS_SEED_PHI) \
    X(eta, float, seeds, GBTS_SEED_ETA) \
    X(z0, float, seeds, GBTS_SEED_Z0) \
    X(d0, float, seeds, GBTS_SEED_D0) \
    X(chi2, float, seeds, GBTS_SEED_CHI2) \
    X(covariance, float, covariances, GBTS_SEED_COVARIANCE) \
    X(hit_start, uint32_t, hit_starts, GBTS_SEED_HIT_START) \
    X(hit_x, float, hits, GBTS_HIT_X) \
    X(hit_y, float, hits, GBTS_HIT_Y) \
    X(hit_z, float, hits, GBTS_HIT_Z) \
    X(hit_source, uint32_t, hits, GBTS_HIT_SOURCE) \
    X(hit_layer, uint32_t, hits, GBTS_HIT_LAYER) \
    X(hit_path, float, hits, GBTS_HIT_PATH) \
    X(hit_residual_across, float, hits, GBTS_HIT_RESIDUAL_ACROSS) \
    X(hit_residual_along, float, hits, GBTS_HIT_RESIDUAL_ALONG) \
    X(hit_variance_across, float, hits, GBTS_HIT_VARIANCE_ACROSS) \
    X(hit_variance_along, float, hits, GBTS_HIT_VARIANCE_ALONG) \
    X(hit_scattering, float, hits, GBTS_HIT_SCATTERING) \
    X(hit_length_residual, float, hits, GBTS_HIT_LENGTH_RESIDUAL) \
    X(vertex, uint32_t, seeds, GBTS_SEED_VERTEX) \
    X(round, uint32_t, seeds, GBTS_SEED_ROUND)
#define MEASUREMENT_COLUMNS(X) \
    X(module, uint64_t, measurements, 0) \
    X(cells, uint32_t, measurements, GBTS_MEASUREMENT_CELLS) \
    X(u, float, measurements, GBTS_MEASUREMENT_U) \
    X(v, float, measurements, GBTS_MEASUREMENT_V) \
    X(var_u, float, measurements, GBTS_MEASUREMENT_VAR_U) \
    X(var_v, float, measurements, GBTS_MEASUREMENT_VAR_V) \
    X(width, float, measurements, GBTS_MEASUREMENT_WIDTH) \
    X(x, float, measurements, GBTS_MEASUREMENT_X) \
    X(y, float, measurements, GBTS_MEASUREMENT_Y) \
    X(z, float, measurements, GBTS_MEASUREMENT_Z) \
    X(cell_start, uint32_t, cell_starts, GBTS_MEASUREMENT_CELL_START) \
    X(cell_index, uint32_t, cell_indices, GBTS_CELL_INDEX) \
    X(cell_label, uint32_t, cell_labels, GBTS_CELL_LABEL) \
    X(position_var_u, float, measurements, GBTS_MEASUREMENT_POSITION_VAR_U) \
    X(position_var_v, float, measurements, GBTS_MEASUREMENT_POSITION_VAR_V)
#define VERTEX_COLUMNS(X) \
    X(z, float, vertices, GBTS_VERTEX_Z) \
    X(sigma_z, float, vertices, GBTS_VERTEX_SIGMA_Z) \
    X(seeds, uint32_t, vertices, GBTS_VERTEX_SEEDS) \
    X(sum_pt2, float, vertices, GBTS_VERTEX_SUM_PT2)

// The columns of a Calibration.
// X(name, its largest value, its unit)
#define CALIBRATION_COLUMNS(X) \
    X(error_across, 5, "mm") \
    X(error_along, 5, "mm") \
    X(material, 1, "radiation lengths") \
    X(length_spread, 100, "pitches")

// The fields of Counts. A stage adds to the one of that name in its event's tally.
// X(name, its name in gbts.h)
#define COUNTERS(X) \
    X(cells, GBTS_COUNT_CELLS) \
    X(repeated_cells, GBTS_COUNT_REPEATED_CELLS) \
    X(suppressed_cells, GBTS_COUNT_SUPPRESSED_CELLS) \
    X(clusters, GBTS_COUNT_CLUSTERS) \
    X(nodes, GBTS_COUNT_NODES) \
    X(edges, GBTS_COUNT_EDGES) \
    X(connections, GBTS_COUNT_CONNECTIONS) \
    X(roots, GBTS_COUNT_ROOTS) \
    X(candidates, GBTS_COUNT_CANDIDATES) \
    X(neighbour_cap_hits, GBTS_COUNT_NEIGHBOUR_CAP_HITS) \
    X(level_cap_hits, GBTS_COUNT_LEVEL_CAP_HITS) \
    X(pairs_tried, GBTS_COUNT_PAIRS_TRIED) \
    X(stray_points, GBTS_COUNT_STRAY_POINTS) \
    X(joined_clusters, GBTS_COUNT_JOINED_CLUSTERS)
// clang-format on

// How many values each column of one result has, if it is there.
struct result_lengths {
    size_t seeds, covariances, hit_starts, hits;
    size_t measurements, cell_starts, cell_indices, cell_labels;
    size_t vertices;
};

// A bit for each column of Seeds and of Measurements. Vertices has all its columns or none.
typedef uint64_t column_set;

#define COLUMN_ENUMERATOR(name, ...) COLUMN_INDEX_##name,
enum {
    SEED_COLUMNS(COLUMN_ENUMERATOR) MEASUREMENT_COLUMNS(COLUMN_ENUMERATOR) RESULT_COLUMN_COUNT
};

#define COLUMN(name) ((column_set)1 << COLUMN_INDEX_##name)
#define COLUMNS_FROM_TO(first, last) (2 * COLUMN(last) - COLUMN(first))
#define ALL_SEED_COLUMNS (COLUMN(module) - 1)
#define ALL_MEASUREMENT_COLUMNS (((column_set)1 << RESULT_COLUMN_COUNT) - COLUMN(module))
#define CELL_LIST_COLUMNS (COLUMN(cell_start) | COLUMN(cell_index))

// What a request's options say about its results. 0 for the columns of a message: the usual ones.
struct result_wishes {
    bool seeds, covariance, residuals, vertices, rounds;
    bool measurements, all_measurements, cells, position_errors;
    column_set seed_columns, measurement_columns;
};

// From any struct of options whose members are named as in service.proto.
#define RESULT_WISHES(options, is_seeding, chosen_for_seeds, chosen_for_measurements)                              \
    ((struct result_wishes){(is_seeding), (options)->with_covariance, (options)->with_residuals,                   \
                            (options)->with_vertices, (options)->near_vertices != 0 || (options)->max_d0 != 0,     \
                            (options)->with_measurements, (options)->with_all_measurements, (options)->with_cells, \
                            (options)->with_position_errors, (chosen_for_seeds), (chosen_for_measurements)})

// What a good result holds.
struct result_form {
    column_set columns;
    bool vertices;
    bool all_measurements; // else those on seeds, if it has any of their columns
};

static inline column_set columns_if(bool condition, column_set columns)
{
    return condition ? columns : 0;
}

// The one rule by which the engine fills a result and the library checks it.
static inline struct result_form result_form_of(struct result_wishes wishes, bool is_points)
{
    column_set seeds = columns_if(wishes.seeds, wishes.seed_columns), measurements = wishes.measurement_columns;
    bool all = !wishes.seeds || wishes.all_measurements;
    bool any = all || wishes.measurements || wishes.cells || measurements || seeds & COLUMN(hit_source);
    if (wishes.seeds && !seeds)
        seeds = COLUMNS_FROM_TO(quality, chi2) | COLUMNS_FROM_TO(hit_start, hit_z) |
                columns_if(wishes.covariance, COLUMN(covariance)) | columns_if(any || is_points, COLUMN(hit_source)) |
                columns_if(wishes.residuals, COLUMNS_FROM_TO(hit_layer, hit_length_residual)) |
                columns_if(wishes.vertices, COLUMN(vertex)) | columns_if(wishes.rounds, COLUMN(round));
    if (any && !measurements)
        measurements = COLUMNS_FROM_TO(module, z) | columns_if(wishes.cells, CELL_LIST_COLUMNS) |
                       columns_if(wishes.cells && all, COLUMN(cell_label)) |
                       columns_if(wishes.position_errors, COLUMN(position_var_u) | COLUMN(position_var_v));
    struct result_form form = {seeds | columns_if(!is_points, measurements),
                               wishes.seeds && (wishes.vertices || seeds & COLUMN(vertex)), all && !is_points};
    return form;
}

#endif
