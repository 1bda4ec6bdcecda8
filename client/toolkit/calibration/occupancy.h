// How often each module and channel of the seeding layers is hit. What the conditions suppress does not count.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_OCCUPANCY_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_OCCUPANCY_H

#include "client/toolkit/calibration/channel_counts.h"
#include "client/toolkit/files/event_input.h"

// A channel as one number, which sorts as the conditions' masks do. `module` is an index into the module table.
static inline uint64_t channel_key(size_t module, uint32_t channel0, uint32_t channel1)
{
    return (uint64_t)module << 32 | channel1 << 16 | channel0;
}

#define KEY_MODULE(key) ((size_t)((key) >> 32))
#define KEY_CHANNEL0(key) ((uint32_t)((key)&0xffff))
#define KEY_CHANNEL1(key) ((uint32_t)((key) >> 16 & 0xffff))

// All zero is empty. The owner frees `keys`.
struct channel_list {
    size_t count, capacity;
    uint64_t *keys;
};

struct module_occupancy {
    float threshold;
    uint64_t hits;       // clusters or space points
    uint32_t busiest[2]; // the hits of its two busiest events, the larger first
    uint64_t cells;
    // A count for each channel, row by row of channel1. It starts once the module has had as many cells as it has
    // channels: before that, a silent channel means nothing.
    uint16_t *map;
};

struct occupancy {
    const Gbts__Geometry *geometry;
    size_t events;
    struct module_occupancy *modules;
    struct channel_counts channels;
    struct channel_list masked; // by the conditions, sorted
    struct channel_counts seen; // the hashes of the events
    size_t mapped_channels;
};

// The geometry must outlive it. Fails for conditions that do not fit the geometry. Either way the caller frees it.
bool occupancy_create(struct occupancy *occupancy, const Gbts__Geometry *geometry, const Gbts__Conditions *conditions,
                      struct failure *failure);
// An event that a daemon would refuse fails. One whose channels or points came before, in any order, is not counted
// again, and sets *is_repeat.
bool occupancy_add(struct occupancy *occupancy, const struct event_input *event, bool *is_repeat,
                   struct failure *failure);
bool occupancy_is_masked(const struct occupancy *occupancy, uint64_t key);
void occupancy_free(struct occupancy *occupancy);

#endif
