// Events for the built-in detector. The caller frees each.
#ifndef GBTS_TESTS_UNIT_ENGINE_SAMPLES_H
#define GBTS_TESTS_UNIT_ENGINE_SAMPLES_H

#include "client/toolkit/simulator/simulator.h"
#include "kernels/engine.h"
#include "tests/support/expect.h"

// Made on the first call, and kept.
const Gbts__Geometry *sample_geometry(void);
// The same, with no link that jumps a layer of the barrel.
const Gbts__Geometry *sample_geometry_without_jumps(void);
// The built-in detector with strips.
const Gbts__Geometry *sample_geometry_with_strips(void);
// Gives a copy of a geometry a beam pipe, and a field map that is lopsided in z and stronger in places than at the
// origin. Both are static.
void sample_add_map(Gbts__Geometry *geometry);
// The id of the first module of that type of layer, or of one after it. Barrel modules have 320 x 1200 channels, and
// those of end caps 320 x 1000.
uint64_t sample_module(enum engine_layer_type type, size_t skipped);

struct event_cells sample_collisions(uint32_t collisions, uint64_t seed);
// The settings of those, for a test to alter.
struct simulation sample_simulation(uint32_t collisions, uint64_t seed);
struct event_cells sample_collisions_in(const Gbts__Geometry *geometry, struct simulation settings);
// In an ideal detector.
struct simulated_event sample_shots(const struct shot_particle *particles, size_t count);

enum {
    JET_TRACKS = 20
};

// Fills in that many jets of stiff tracks, each within 0.01 in eta and in phi.
void sample_jets(struct shot_particle *particles, uint32_t jets, uint64_t seed);

void cells_add(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1, float activation);
// A solid block, whose activations vary.
void cells_add_block(struct event_cells *cells, uint64_t module, uint32_t channel0, uint32_t channel1, uint32_t size0,
                     uint32_t size1);
// Adds faint cells beside that one, so that its cluster looks merged: a square of four, or else a thin diagonal line.
// It leaves a cell near its module's lower edges alone.
void cells_smudge(struct event_cells *cells, size_t index, bool square);
struct event_cells cells_copy(const struct event_cells *cells);

struct points {
    size_t count;
    bool with_widths;
    uint64_t *module;
    float *x, *y, *z, *width;
};

struct points points_of(const struct engine_measurements *measurements);
// That many points on each barrel layer, in a cone that is `opening` wide in phi and in tau.
struct points sample_cone(uint32_t per_layer, double opening, uint64_t seed);
// Tracks of five hits, all equally good, that zigzag round the barrel: each shares an end hit with the next. At most
// 1200.
struct points sample_zigzag(uint32_t tracks);
void points_free(struct points *points);

#endif
