// The dense form: a lossless packing of compact words. docs/protocol.md specifies it. Bytes may have any alignment.
#ifndef GBTS_PROTO_DENSE_H
#define GBTS_PROTO_DENSE_H

#include "proto/dense_fields.h"
#include "proto/service.pb-c.h"
#include "proto/support/failure.h"

struct dense_writer {
    uint8_t *column, *next;
    uint8_t *directory, *next_entry; // beyond all that the blocks may take, until the end
    // The caller may name stretches of memory, each as large as a block of words, that it will read next. They are
    // fetched while a block is packed. They need not exist.
    uintptr_t ahead[DENSE_STREAMS_AHEAD];
};

// The space that writing so many cells takes.
size_t dense_most_bytes(uint32_t cells);
struct dense_writer dense_begin(uint32_t cells, uint8_t *out);
// Every block but the last has DENSE_BLOCK_CELLS. Any format is lossless, and that of the words packs them best.
void dense_add_block(struct dense_writer *writer, const struct compact_format *format, const uint32_t *words,
                     uint32_t count);
// Returns the column's bytes.
size_t dense_end(struct dense_writer *writer);

// All three in one, for an event's compact column. Its runs need not be right.
size_t dense_encode(const Gbts__ModuleTable *table, const Gbts__Event *event, uint8_t *out);

// The column must have a word.
bool dense_open(struct dense_column *column, const void *bytes, size_t words, struct failure *failure);
// `out` gets a compact word for each cell.
bool dense_decode(struct dense_column column, void *out, struct failure *failure);

#endif
