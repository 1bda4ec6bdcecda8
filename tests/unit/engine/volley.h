// Many particles from the beam line, and how many of them an engine finds.
#ifndef GBTS_TESTS_UNIT_ENGINE_VOLLEY_H
#define GBTS_TESTS_UNIT_ENGINE_VOLLEY_H

#include "tests/unit/engine/engine_fixture.h"

enum {
    PARTICLES = 300
};

struct aim {
    double min_pt, max_pt;
    double min_eta, max_eta; // both 0: they cross the whole barrel
    double x, y, z;          // of the collisions, which lie within 80 mm of that z
    uint32_t count;          // 0: PARTICLES
    double misalignment;
    double extra_scattering; // 1 doubles the angles
};

// Its particles scatter.
struct volley {
    struct shot_particle particles[PARTICLES];
    struct simulated_event event;
};

// A particle is found if some seed has only hits of its own.
struct outcome {
    uint32_t seeds, found, right_charge;
    double d0_rms, mean_pt_ratio; // true over fitted
    bool is_found[PARTICLES];
};

struct volley volley_fire(const Gbts__Geometry *geometry, struct aim aim);
void volley_free(struct volley *volley);
struct outcome volley_outcome(const struct volley *volley, const struct engine_fixture *fixture,
                              struct engine_options options);
// On an engine of its own.
struct outcome volley_outcome_with(const struct volley *volley, int back_end, struct setup setup,
                                   struct engine_options options);

#endif
