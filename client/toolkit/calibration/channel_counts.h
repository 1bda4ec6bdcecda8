// In how many events each channel was lit, in bounded memory. When the table is full it forgets the rarest channels, so
// a count may be too low, but never too high.
#ifndef GBTS_CLIENT_TOOLKIT_CALIBRATION_CHANNEL_COUNTS_H
#define GBTS_CLIENT_TOOLKIT_CALIBRATION_CHANNEL_COUNTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A slot with a count of 0 is free.
struct channel_count {
    uint64_t key;
    uint32_t count;
};

// All zero, but for max_slots, is empty. The owner frees `slots`.
struct channel_counts {
    size_t max_slots; // a power of two
    size_t used, slot_count;
    struct channel_count *slots;
};

// False when memory runs out.
bool channel_counts_add(struct channel_counts *counts, uint64_t key);
uint32_t channel_counts_get(const struct channel_counts *counts, uint64_t key);

#endif
