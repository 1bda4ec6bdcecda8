// The stages' declarations of their buffers, as tables for the host.
#ifndef GBTS_KERNELS_DEVICE_BUFFER_TABLE_H
#define GBTS_KERNELS_DEVICE_BUFFER_TABLE_H

#include "kernels/buffers.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define WITH_ADDRESS_SANITIZER
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) && !defined(WITH_ADDRESS_SANITIZER)
#define WITH_ADDRESS_SANITIZER
#endif

// Bytes that are left free on both sides of each buffer, for the sanitizer to watch.
#ifdef WITH_ADDRESS_SANITIZER
#define BUFFER_GUARD ((size_t)1024)
#else
#define BUFFER_GUARD ((size_t)0)
#endif

struct buffer_use {
    const char *name;
    uint32_t stages, writers; // a bit for each stage that names it, and for each that may change it
};

// By BUFFER_INDEX.
const struct buffer_use *buffer_uses(void);
void buffer_sizes(const struct capacity *most, size_t bytes[BUFFER_COUNT]);

char *buffer_address(const struct buffers *buffers, uint32_t index);
void buffer_set_address(struct buffers *buffers, uint32_t index, char *address);

#endif
