// The scan and the reductions that lanes_warps.h needs, from warp_shuffle alone.
#ifndef GBTS_KERNELS_DEVICE_WARP_SHUFFLES_H
#define GBTS_KERNELS_DEVICE_WARP_SHUFFLES_H

KERNEL_FN uint32_t warp_scan(uint32_t value)
{
    uint32_t lane = lane_index() % WARP_LANES;
    for (uint32_t step = 1; step < WARP_LANES; step *= 2) {
        uint32_t earlier = warp_shuffle(WHOLE_WARP, value, (lane - step) % WARP_LANES);
        value += lane >= step ? earlier : 0;
    }
    return value;
}

// The value of the lane whose index differs in that bit.
KERNEL_FN uint32_t of_partner(uint32_t value, uint32_t bit)
{
    return warp_shuffle(WHOLE_WARP, value, lane_index() % WARP_LANES ^ bit);
}

#define DEFINE_WARP_REDUCTION(name, type, combined)        \
    KERNEL_FN type name(type value)                        \
    {                                                      \
        for (uint32_t bit = 1; bit < WARP_LANES; bit *= 2) \
            value = (combined);                            \
        return value;                                      \
    }

DEFINE_WARP_REDUCTION(warp_sum_u32, uint32_t, value + of_partner(value, bit))
DEFINE_WARP_REDUCTION(warp_or, uint32_t, value | of_partner(value, bit))
DEFINE_WARP_REDUCTION(warp_max, uint32_t, max_u32(value, of_partner(value, bit)))
DEFINE_WARP_REDUCTION(warp_sum_u64, uint64_t,
                      value + of_partner((uint32_t)value, bit) +
                          ((uint64_t)of_partner((uint32_t)(value >> 32), bit) << 32))

#endif
