#include "client/toolkit/results/event_result.h"

#include <string.h>

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a_size == b_size && (a_size == 0 || memcmp(a, b, a_size) == 0);
}

bool event_results_equal(const struct event_result *a, const struct event_result *b)
{
    bool same = true;
#define COMPARE(part, name, type) \
    same &= same_bytes(a->part.name, a->part.n_##name * sizeof(type), b->part.name, b->part.n_##name * sizeof(type));
#define COMPARE_SEEDS(name, type, ...) COMPARE(seeds, name, type)
#define COMPARE_MEASUREMENTS(name, type, ...) COMPARE(measurements, name, type)
#define COMPARE_VERTICES(name, type, ...) COMPARE(vertices, name, type)
    SEED_COLUMNS(COMPARE_SEEDS)
    MEASUREMENT_COLUMNS(COMPARE_MEASUREMENTS)
    VERTEX_COLUMNS(COMPARE_VERTICES)
    return same;
}
