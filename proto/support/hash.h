// 64-bit FNV-1a. It finds accidents, not attacks. Stored files and the wire hold its values, so it can never change.
#ifndef GBTS_PROTO_SUPPORT_HASH_H
#define GBTS_PROTO_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

// Each continues a hash that began as HASH_START.
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);
// Several times faster than hash_bytes, and with other values: it takes eight bytes a step.
uint64_t hash_words(uint64_t hash, const void *bytes, size_t size);
// Takes the value as eight bytes, lowest first.
uint64_t hash_integer(uint64_t hash, uint64_t value);
// Takes the value's IEEE 754 bits as an integer.
uint64_t hash_number(uint64_t hash, double value);

#endif
