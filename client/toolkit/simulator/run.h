// What the parts of the simulator share while they make one event. Its users need only simulator.h.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_RUN_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_RUN_H

#include "client/toolkit/files/truth_data.h"
#include "client/toolkit/simulator/module_grid.h"
#include "client/toolkit/simulator/random.h"
#include "client/toolkit/simulator/simulation.h"

#define PION_MASS 139.57 // MeV

struct simulator {
    const Gbts__Geometry *geometry;
    struct plane *planes; // as the geometry has them
    struct module_grid seeding_grid, full_grid;
};

struct made_hit {
    struct truth_hit truth;
    size_t first_cell, cell_count;
};

struct made_cell {
    uint32_t channel0, channel1;
    uint32_t hit;
    float activation;
};

struct run {
    const struct simulator *simulator;
    const struct simulation *settings;
    struct random random;
    const struct plane *planes; // where the modules really are
    bool out_of_memory;         // it sticks, and the event is then worthless

    size_t particle_count, particle_capacity;
    struct truth_particle *particles;
    size_t hit_count, hit_capacity;
    struct made_hit *hits;
    size_t cell_count, cell_capacity;
    struct made_cell *cells;
};

// collisions.c
void add_pion(struct run *run, struct vector vertex, struct vector momentum, int charge);
struct vector momentum_of(double pt, double eta, double phi);
void add_collisions(struct run *run);
// What comes out where a particle of this momentum hits a nucleus.
void add_fragments(struct run *run, struct vector vertex, struct vector momentum);

// transport.c: takes a particle through the detector. It may add particles.
void transport(struct run *run, size_t particle);

// readout.c: the cells of a track that crosses the module's middle plane at a point, in a direction of length 1.
void add_hit(struct run *run, size_t module, uint64_t particle, struct vector point, struct vector direction);
// Noise hits, and the cells of hot channels.
void add_noise(struct run *run);

#endif
