#include "client/toolkit/calibration/channel_counts.h"

#include <stdlib.h>

#include "client/toolkit/simulator/random.h"

enum {
    FIRST_SLOTS = 64
};

static struct channel_count *find_slot(const struct channel_counts *counts, uint64_t key)
{
    size_t mask = counts->slot_count - 1, at = random_bits(&(struct random){key}) & mask;
    while (counts->slots[at].count && counts->slots[at].key != key)
        at = (at + 1) & mask;
    return &counts->slots[at];
}

static bool rebuild(struct channel_counts *counts, size_t slot_count, uint32_t min_count)
{
    struct channel_counts next = {counts->max_slots, 0, slot_count, calloc(slot_count, sizeof *next.slots)};
    if (!next.slots)
        return false;
    for (size_t i = 0; i < counts->slot_count; i++) {
        if (counts->slots[i].count >= min_count) {
            *find_slot(&next, counts->slots[i].key) = counts->slots[i];
            next.used++;
        }
    }
    free(counts->slots);
    counts->slots = next.slots;
    counts->slot_count = slot_count;
    counts->used = next.used;
    return true;
}

static bool make_room(struct channel_counts *counts)
{
    if (counts->slot_count < counts->max_slots)
        return rebuild(counts, counts->slot_count ? 2 * counts->slot_count : FIRST_SLOTS, 1);
    for (uint32_t min_count = 2; counts->used > counts->slot_count / 4; min_count *= 2)
        if (!rebuild(counts, counts->slot_count, min_count))
            return false;
    return true;
}

bool channel_counts_add(struct channel_counts *counts, uint64_t key)
{
    if (counts->used >= counts->slot_count / 2 && !make_room(counts))
        return false;
    struct channel_count *slot = find_slot(counts, key);
    counts->used += slot->count == 0;
    *slot = (struct channel_count){key, slot->count + 1};
    return true;
}

uint32_t channel_counts_get(const struct channel_counts *counts, uint64_t key)
{
    return counts->slot_count ? find_slot(counts, key)->count : 0;
}
