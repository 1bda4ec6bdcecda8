// What is wrong with a simulated detector. The seed alone decides it, so it is the same in every event of a run.
// A module is named by its index in the geometry.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_DEFECTS_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_DEFECTS_H

#include <stddef.h>

#include "client/toolkit/detector/vector.h"
#include "client/toolkit/simulator/simulation.h"
#include "proto/detector.pb-c.h"

struct hot_channel {
    uint32_t channel0, channel1;
};

bool defect_module_is_dead(const struct simulation *settings, size_t module);
bool defect_channel_is_lost(const struct simulation *settings, size_t module, uint32_t channel0, uint32_t channel1);

// A hot channel gives no cell if it is lost or its module is dead.
uint32_t defect_hot_channel_count(const struct simulation *settings, size_t module);
struct hot_channel defect_hot_channel(const struct simulation *settings, const Gbts__Geometry *geometry, size_t module,
                                      uint32_t number);

// From where the geometry has the module to where it is. It is no longer than defect_max_displacement.
struct vector defect_displacement(const struct simulation *settings, size_t module);
double defect_max_displacement(const struct simulation *settings);

#endif
