// Where an event's columns lie in the output buffer. The kernels and the host both work it out from the counts.
#ifndef GBTS_KERNELS_OUTPUT_LAYOUT_H
#define GBTS_KERNELS_OUTPUT_LAYOUT_H

#include <string.h>

#include "kernels/device/arena.h"
#include "kernels/event.h"

// A warp's store then fills whole transactions on the bus.
enum {
    OUTPUT_ALIGNMENT = 128
};

struct output_layout {
    struct result_lengths lengths;
    struct engine_seeds seeds;
    struct engine_measurements measurements;
    struct engine_vertices vertices;
    size_t bytes;
};

// The host adds the lists of cells.
COMMON_FN struct result_lengths output_lengths(struct event_wants wants, uint32_t cell_count, const struct tally *tally)
{
    struct result_lengths lengths;
    memset(&lengths, 0, sizeof lengths);
    lengths.seeds = tally->seeds;
    lengths.covariances = lengths.seeds * ENGINE_COVARIANCE_VALUES;
    lengths.hit_starts = lengths.seeds + 1;
    lengths.hits = tally->seed_hits;
    lengths.measurements = wants.measurements ? tally->counts.clusters : 0;
    lengths.cell_labels = cell_count;
    lengths.vertices = wants.vertices ? tally->vertices : 0;
    return lengths;
}

// With a NULL base, it only measures.
COMMON_FN struct output_layout output_lay_out(char *base, struct event_wants wants, uint32_t cell_count,
                                              const struct tally *tally)
{
    struct arena arena = arena_over(base, OUTPUT_ALIGNMENT);
    struct output_layout layout;
    const struct result_lengths lengths = layout.lengths = output_lengths(wants, cell_count, tally);
    layout.seeds.count = (uint32_t)lengths.seeds;
    layout.seeds.hit_count = (uint32_t)lengths.hits;
    layout.measurements.count = (uint32_t)lengths.measurements;
    layout.vertices.count = (uint32_t)lengths.vertices;
#define TAKE_COLUMN(type, length) (lengths.length ? ARENA_TAKE(&arena, type, lengths.length) : NULL)
#define TAKE_IF_WANTED(name, type, length) (wants.columns & COLUMN(name) ? TAKE_COLUMN(type, length) : NULL)
#define TAKE_SEED_COLUMN(name, type, length, ...) layout.seeds.name = TAKE_IF_WANTED(name, type, length);
#define TAKE_MEASUREMENT_COLUMN(name, type, length, ...) layout.measurements.name = TAKE_IF_WANTED(name, type, length);
#define TAKE_VERTEX_COLUMN(name, type, length, ...) layout.vertices.name = TAKE_COLUMN(type, length);
    SEED_COLUMNS(TAKE_SEED_COLUMN)
    MEASUREMENT_COLUMNS(TAKE_MEASUREMENT_COLUMN)
    VERTEX_COLUMNS(TAKE_VERTEX_COLUMN)
    layout.bytes = arena.top;
    return layout;
}

#endif
