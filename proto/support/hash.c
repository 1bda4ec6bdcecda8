#include "proto/support/hash.h"

#include <endian.h>
#include <string.h>

#define HASH_PRIME UINT64_C(0x100000001b3)

static uint64_t hash_byte(uint64_t hash, uint8_t byte)
{
    return (hash ^ byte) * HASH_PRIME;
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash_byte(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

uint64_t hash_words(uint64_t hash, const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    for (uint64_t word; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = (hash ^ le64toh(word)) * HASH_PRIME;
        hash ^= hash >> 32; // a product alone carries nothing downwards
    }
    return hash_bytes(hash, next, size);
}

uint64_t hash_integer(uint64_t hash, uint64_t value)
{
    for (int shift = 0; shift < 64; shift += 8)
        hash = hash_byte(hash, (uint8_t)(value >> shift));
    return hash;
}

uint64_t hash_number(uint64_t hash, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return hash_integer(hash, bits);
}
