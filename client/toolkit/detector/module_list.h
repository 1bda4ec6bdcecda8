// A detector as its user describes it: sensors and where they are, before anything is derived. Units: mm.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_MODULE_LIST_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_MODULE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/support/failure.h"

// Neighbouring channels of one pitch.
struct pitch_run {
    uint32_t channels;
    double pitch;
};

enum {
    MAX_MODULES = 1 << 22, // as in the engine
    MAX_PITCH_RUNS = 64
};

#define MAX_DETECTOR_MM 1e5 // no length or coordinate is larger

// The channels along one local axis, from the lowest. Their middle lies `offset` from the module's centre.
struct sensor_axis {
    double offset;
    size_t run_count;
    struct pitch_run runs[MAX_PITCH_RUNS];
};

struct sensor {
    struct sensor_axis axis[2]; // channel0 along u, channel1 along v
    double thickness;
    bool is_placeholder; // one cell that stands for a module whose cells cannot be placed: it never gives seeds
};

struct placed_module {
    uint64_t id;
    uint32_t sensor; // index into module_list.sensors
    double centre[3], axis_u[3], axis_v[3];
    bool reaches_beyond_cells;
};

// All zero is empty.
struct module_list {
    size_t count, capacity;
    struct placed_module *modules;
    size_t sensor_count, sensor_capacity;
    struct sensor *sensors; // none twice
};

// Adds a copy of the module with that sensor; module->sensor is not read. Fails on a module that cannot exist.
bool module_list_add(struct module_list *list, const struct placed_module *module, const struct sensor *sensor,
                     struct failure *failure);
void module_list_free(struct module_list *list);
// The part of those checks that needs no sensor.
bool module_check_placement(const struct placed_module *module, struct failure *failure);

uint32_t sensor_axis_channels(const struct sensor_axis *axis);
double sensor_axis_length(const struct sensor_axis *axis);

#endif
