// Reading one event's result.
#include "client/lib/reply.h"

struct column {
    const void *values;
    size_t length;
};

#define COLUMN(message, field) ((struct column){(message)->field, (message)->n_##field})

static const void *lend(struct column column, size_t *length)
{
    if (length)
        *length = column.length;
    return column.length ? column.values : NULL;
}

uint64_t gbts_result_event_id(const gbts_result *result)
{
    return result->event.id;
}

int gbts_result_code(const gbts_result *result)
{
    return result->code;
}

const char *gbts_result_message(const gbts_result *result)
{
    return result->message;
}

size_t gbts_result_count(const gbts_result *result, enum gbts_count count)
{
    const size_t counts[] = {
        [GBTS_COUNT_SEEDS] = result->seeds->n_quality,
        [GBTS_COUNT_HITS] = result->seeds->n_hit_x,
        [GBTS_COUNT_MEASUREMENTS] = result->measurements->n_module,
        [GBTS_COUNT_CELLS] = result->counts->cells,
        [GBTS_COUNT_REPEATED_CELLS] = result->counts->repeated_cells,
        [GBTS_COUNT_SUPPRESSED_CELLS] = result->counts->suppressed_cells,
        [GBTS_COUNT_CLUSTERS] = result->counts->clusters,
        [GBTS_COUNT_NODES] = result->counts->nodes,
        [GBTS_COUNT_EDGES] = result->counts->edges,
        [GBTS_COUNT_CONNECTIONS] = result->counts->connections,
        [GBTS_COUNT_ROOTS] = result->counts->roots,
        [GBTS_COUNT_CANDIDATES] = result->counts->candidates,
        [GBTS_COUNT_NEIGHBOUR_CAP_HITS] = result->counts->neighbour_cap_hits,
        [GBTS_COUNT_LEVEL_CAP_HITS] = result->counts->level_cap_hits,
        [GBTS_COUNT_PAIRS_TRIED] = result->counts->pairs_tried,
        [GBTS_COUNT_STRAY_POINTS] = result->counts->stray_points,
    };
    return (size_t)count < sizeof counts / sizeof *counts ? counts[count] : 0;
}

const float *gbts_result_floats(const gbts_result *result, enum gbts_float_column column, size_t *length)
{
    const struct column columns[] = {
        [GBTS_SEED_QUALITY] = COLUMN(result->seeds, quality),
        [GBTS_SEED_Q_OVER_PT] = COLUMN(result->seeds, q_over_pt),
        [GBTS_SEED_PHI] = COLUMN(result->seeds, phi),
        [GBTS_SEED_ETA] = COLUMN(result->seeds, eta),
        [GBTS_SEED_Z0] = COLUMN(result->seeds, z0),
        [GBTS_SEED_D0] = COLUMN(result->seeds, d0),
        [GBTS_SEED_CHI2] = COLUMN(result->seeds, chi2),
        [GBTS_SEED_COVARIANCE] = COLUMN(result->seeds, covariance),
        [GBTS_HIT_X] = COLUMN(result->seeds, hit_x),
        [GBTS_HIT_Y] = COLUMN(result->seeds, hit_y),
        [GBTS_HIT_Z] = COLUMN(result->seeds, hit_z),
        [GBTS_MEASUREMENT_U] = COLUMN(result->measurements, u),
        [GBTS_MEASUREMENT_V] = COLUMN(result->measurements, v),
        [GBTS_MEASUREMENT_VAR_U] = COLUMN(result->measurements, var_u),
        [GBTS_MEASUREMENT_VAR_V] = COLUMN(result->measurements, var_v),
        [GBTS_MEASUREMENT_WIDTH] = COLUMN(result->measurements, width),
        [GBTS_MEASUREMENT_X] = COLUMN(result->measurements, x),
        [GBTS_MEASUREMENT_Y] = COLUMN(result->measurements, y),
        [GBTS_MEASUREMENT_Z] = COLUMN(result->measurements, z),
    };
    return lend(columns[(size_t)column < sizeof columns / sizeof *columns ? column : 0], length);
}

const uint32_t *gbts_result_integers(const gbts_result *result, enum gbts_integer_column column, size_t *length)
{
    const struct column columns[] = {
        [GBTS_SEED_HIT_START] = COLUMN(result->seeds, hit_start),
        [GBTS_HIT_SOURCE] = COLUMN(result->seeds, hit_source),
        [GBTS_MEASUREMENT_CELLS] = COLUMN(result->measurements, cells),
        [GBTS_MEASUREMENT_CELL_START] = COLUMN(result->measurements, cell_start),
        [GBTS_CELL_INDEX] = COLUMN(result->measurements, cell_index),
        [GBTS_CELL_LABEL] = COLUMN(result->measurements, cell_label),
    };
    return lend(columns[(size_t)column < sizeof columns / sizeof *columns ? column : 0], length);
}

const uint64_t *gbts_result_modules(const gbts_result *result, size_t *length)
{
    return lend(COLUMN(result->measurements, module), length);
}
