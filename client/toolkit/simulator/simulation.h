// The settings of a simulated run. Lengths are in mm.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_SIMULATION_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_SIMULATION_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_MISALIGNMENT 1.0

// All zero is an ideal detector, and no collisions.
struct simulation {
    uint64_t seed;
    uint32_t collisions; // the first is a hard one, with jets
    double beam_x, beam_y, beam_sigma_z;
    double scattering;    // a factor on the scattering angle
    double interactions;  // a factor on the chance that a particle ends in a module, leaving fragments
    double fluctuation;   // a factor on the spread of activations
    double noise;         // a factor on the usual density of noise hits
    double threshold;     // a cell at or under this activation is not read out
    double lorentz_drift; // the tangent of the Lorentz angle in a field of 1 tesla
    bool all_modules;     // also the modules outside the seeding layers

    // defects.h says which modules and channels these are.
    double dead_share;   // of the modules
    double lost_share;   // of the channels
    double hot_channels; // the mean number in a module
    double misalignment; // the standard deviation of a module's place along x, y and z; at most MAX_MISALIGNMENT
};

#endif
