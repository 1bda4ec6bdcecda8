// The lane interface on SYCL. A block is a work-group of any size. Dimension 0 is the event.
#ifndef GBTS_KERNELS_DEVICE_LANES_SYCL_H
#define GBTS_KERNELS_DEVICE_LANES_SYCL_H

#include <sycl/sycl.hpp>

#include "kernels/device/common.h"

#define KERNEL_FN static inline

KERNEL_FN sycl::group<2> this_block()
{
    return sycl::ext::oneapi::this_work_item::get_work_group<2>();
}

KERNEL_FN uint32_t lane_index()
{
    return this_block().get_local_id(1);
}

KERNEL_FN uint32_t lane_count()
{
    return this_block().get_local_range(1);
}

KERNEL_FN uint32_t block_index()
{
    return this_block().get_group_id(1);
}

KERNEL_FN uint32_t block_count()
{
    return this_block().get_group_range(1);
}

KERNEL_FN void block_barrier()
{
    sycl::group_barrier(this_block());
}

// SYCL's group functions make the lanes meet, but need not order their memory. So each has a barrier too.
template <typename T, typename Combine> KERNEL_FN T block_reduce(T value, Combine combine)
{
    block_barrier();
    return sycl::reduce_over_group(this_block(), value, combine);
}

KERNEL_FN uint32_t block_scan(uint32_t value, uint32_t *total)
{
    *total = block_reduce(value, sycl::plus<>());
    return sycl::exclusive_scan_over_group(this_block(), value, sycl::plus<>());
}

KERNEL_FN uint64_t block_sum(uint64_t value)
{
    return block_reduce(value, sycl::plus<>());
}

KERNEL_FN uint32_t block_or(uint32_t bits)
{
    return block_reduce(bits, sycl::bit_or<>());
}

KERNEL_FN bool block_any(bool value)
{
    block_barrier();
    return sycl::any_of_group(this_block(), value);
}

template <typename T> using atomic_word = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>;

KERNEL_FN bool block_is_last(uint32_t *blocks_done)
{
    sycl::group_barrier(this_block(), sycl::memory_scope::device);
    bool last = lane_index() == 0 &&
                atomic_word<uint32_t>(*blocks_done).fetch_add(1, sycl::memory_order::acq_rel) == block_count() - 1;
    sycl::group_barrier(this_block(), sycl::memory_scope::device);
    return sycl::any_of_group(this_block(), last);
}

#define DEFINE_ATOMIC(name, type, operation)              \
    KERNEL_FN type name(type *word, type value)           \
    {                                                     \
        return atomic_word<type>(*word).operation(value); \
    }

DEFINE_ATOMIC(atomic_add_u32, uint32_t, fetch_add)
DEFINE_ATOMIC(atomic_min_u32, uint32_t, fetch_min)
DEFINE_ATOMIC(atomic_max_u32, uint32_t, fetch_max)
DEFINE_ATOMIC(atomic_swap_u32, uint32_t, exchange)
DEFINE_ATOMIC(atomic_add_u64, uint64_t, fetch_add)
DEFINE_ATOMIC(atomic_min_u64, uint64_t, fetch_min)
DEFINE_ATOMIC(batch_atomic_add, uint64_t, fetch_add)

// With fetch_max, Intel's compiler for the CPU loses some of the bids of tracks with over eight hits.
KERNEL_FN uint64_t atomic_max_u64(uint64_t *word, uint64_t value)
{
    atomic_word<uint64_t> atomic(*word);
    uint64_t old = atomic.load();
    while (old < value && !atomic.compare_exchange_weak(old, value))
        continue;
    return old;
}

KERNEL_FN uint32_t atomic_read_u32(const uint32_t *word)
{
    return atomic_word<uint32_t>(*const_cast<uint32_t *>(word)).load();
}

KERNEL_FN uint64_t atomic_read_u64(const uint64_t *word)
{
    return atomic_word<uint64_t>(*const_cast<uint64_t *>(word)).load();
}

KERNEL_FN void atomic_write_u64(uint64_t *word, uint64_t value)
{
    atomic_word<uint64_t>(*word).store(value);
}

// The flag is in memory that the device cannot reach.
KERNEL_FN bool stop_is_asked(const bool *)
{
    return false;
}

// A kernel has no clock. The back end writes the times of the launches into the tally afterwards.
KERNEL_FN uint64_t clock_ns()
{
    return 0;
}

#endif
