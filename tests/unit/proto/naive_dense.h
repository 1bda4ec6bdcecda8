// The dense form, a bit at a time, as docs/protocol.md words it. It shares no code with the product.
#ifndef GBTS_TESTS_UNIT_PROTO_NAIVE_DENSE_H
#define GBTS_TESTS_UNIT_PROTO_NAIVE_DENSE_H

#include <stdbool.h>
#include <stddef.h>

#include "client/toolkit/simulator/random.h"

// Uses every freedom that the text gives a writer, at random. `column` has 2 * count + 32 words. Returns its length.
size_t naive_dense_encode(const uint32_t *words, size_t count, struct random *random, uint32_t *column);
// False for a malformed column. `words` has 16 for each of the column's.
bool naive_dense_decode(const uint32_t *column, size_t length, uint32_t *words);

#endif
