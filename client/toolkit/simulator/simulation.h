// The settings of a simulated run. Lengths are in mm.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_SIMULATION_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_SIMULATION_H

#include <stdbool.h>
#include <stdint.h>

// All zero is an ideal detector: no scattering, interactions, fluctuation, noise or dead modules, and no collisions.
struct simulation {
    uint64_t seed;
    uint32_t collisions; // the first is a hard one, with jets
    double beam_x, beam_y, beam_sigma_z;
    double scattering;   // a factor on the scattering angle
    double interactions; // a factor on the chance that a particle ends in a module, leaving fragments
    double fluctuation;  // a factor on the spread of activations
    double noise;        // a factor on the usual density of noise hits
    double dead_share;   // of the modules; the seed alone decides which
    bool all_modules;    // also the modules outside the seeding layers
};

#endif
