// Conditions for a detector that has seen use.
#ifndef GBTS_TESTS_UNIT_ENGINE_WEAR_H
#define GBTS_TESTS_UNIT_ENGINE_WEAR_H

#include "tests/unit/engine/samples.h"

struct wear {
    const Gbts__Geometry *geometry;
    Gbts__Conditions conditions; // they list every module, in the table's order
    Gbts__Calibration calibration;
};

// It starts as a perfect detector. The geometry must outlive it.
struct wear *wear_create(const Gbts__Geometry *geometry);
void wear_free(struct wear *wear);

void wear_mask(struct wear *wear, uint64_t module, uint32_t channel0, uint32_t channel1);
void wear_turn_off(struct wear *wear, uint64_t module);
void wear_turn_off_layer(struct wear *wear, size_t layer);
bool wear_is_off(const struct wear *wear, uint64_t module);
// Values that differ from layer to layer, some of them unmeasured. A size of 1 is that of a poor detector.
void wear_calibrate(struct wear *wear, float size);
// Turns some modules off and shifts some. Masks some of the cells, and takes others away without a word.
void wear_at_random(struct wear *wear, struct event_cells *cells, uint64_t seed);
// All at once: collisions with each of the simulator's defects, wear at random on top, and a calibration.
struct event_cells wear_collisions(struct wear *wear, uint32_t collisions, uint64_t seed);

#endif
