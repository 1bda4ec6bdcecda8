// Hot and dead modules and channels. Each is a Poisson test against its like: a module against the others of its ring,
// a hot channel against its module, and a dead one against its neighbours.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_FAULTS_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_FAULTS_H

#include "client/toolkit/calibration/occupancy.h"

// At most the chance that a sound detector is found to have any fault at all.
#define FALSE_ALARM_RATE 0.01

enum fault_kind {
    HOT_MODULE,
    DEAD_MODULE,
    HOT_CHANNEL,
    DEAD_CHANNEL,
    FAULT_KINDS,
};

struct fault {
    uint64_t key; // a module's is that of its first channel
    double seen;  // a module's hits, or the events that lit a channel
    double usual; // the same for its like
};

struct fault_list {
    size_t count, capacity;
    struct fault *items;   // in the order of their keys
    size_t tested_modules; // where the events suffice to show such a fault
};

struct faults {
    struct fault_list of[FAULT_KINDS];
    size_t live_modules; // in the seeding layers, and not off in the conditions
    double noise_share;  // of all hits, those from what is hot
    // Layers without a hit, where the typical layer has many. They have no like to be tested against, and stay on.
    size_t silent_layer_count, silent_layer_capacity;
    size_t *silent_layers;
};

// False when memory runs out. Either way the caller frees *faults.
bool faults_find(struct faults *faults, const struct occupancy *occupancy);
void faults_free(struct faults *faults);

// Turns the modules off and masks the channels. False when memory runs out.
bool faults_store(const struct faults *faults, const Gbts__ModuleTable *modules, Gbts__Conditions *conditions);

#endif
