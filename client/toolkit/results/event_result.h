// One event's result, as borrowed columns whose lengths and indices hold together. service.proto describes them.
#ifndef GBTS_CLIENT_TOOLKIT_RESULTS_EVENT_RESULT_H
#define GBTS_CLIENT_TOOLKIT_RESULTS_EVENT_RESULT_H

#include <stdbool.h>

#include "proto/columns.h"

#define RESULT_MEMBERS(name, type, ...) \
    const type *name;                   \
    size_t n_##name;

struct seed_columns {
    SEED_COLUMNS(RESULT_MEMBERS)
};

struct measurement_columns {
    MEASUREMENT_COLUMNS(RESULT_MEMBERS)
};

struct vertex_columns {
    VERTEX_COLUMNS(RESULT_MEMBERS)
};

struct event_result {
    size_t seed_count, measurement_count;
    struct seed_columns seeds;
    struct measurement_columns measurements;
    struct vertex_columns vertices;
    double beam[2]; // to which the seeds' parameters refer
};

// What is to be written of a result, which must have those columns.
struct result_content {
    bool seeds; // else clusters
    column_set columns;
};

enum {
    COVARIANCE_VALUES = 15 // a seed
};

// Whether all columns have the same bytes.
bool event_results_equal(const struct event_result *a, const struct event_result *b);

#endif
