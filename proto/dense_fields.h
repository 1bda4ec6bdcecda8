// Writes the tags and the fields of one block of the dense form.
#ifndef GBTS_PROTO_DENSE_FIELDS_H
#define GBTS_PROTO_DENSE_FIELDS_H

#include "proto/cell_encoding.h"
#include "proto/support/dense_block.h"

enum {
    DENSE_STREAMS_AHEAD = 4,
    DENSE_OVERRUN_BYTES = 8, // that may be written past a block's end
};

// How a block's words become values, and what their steps are held against.
struct packing {
    uint8_t shift[DENSE_PARTS + 1], bits[DENSE_PARTS + 1]; // as in the directory
    uint32_t drop[DENSE_PARTS], mask[DENSE_PARTS];         // a part of the value is word >> drop & mask
    uint32_t next_channel0, next_channel1;                 // the two usual steps
};

// The count is of whole groups. It fetches from each of `ahead` as many bytes as it reads, and returns the block's end.
uint8_t *dense_write_fields(const struct compact_format *format, const uint32_t *words, size_t count, uint8_t *out,
                            struct packing *packing, const uintptr_t ahead[DENSE_STREAMS_AHEAD]);

#endif
