// The compact form of a cell: one 32-bit word, laid out by its module's design. Every function is safe from any thread.
#ifndef GBTS_PROTO_CELL_ENCODING_H
#define GBTS_PROTO_CELL_ENCODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/detector.pb-c.h"

struct compact_format {
    uint32_t channels0, channels1;
    uint32_t shift0, shift1;
    uint32_t max_code;
    float scale;
    bool saturates;
};

struct cell {
    uint32_t channel0, channel1;
    float activation;
};

enum cell_fault {
    CELL_FITS,
    CELL_BAD_CHANNEL0,
    CELL_BAD_CHANNEL1,
    CELL_BAD_ACTIVATION, // NaN, infinite or negative
    CELL_BEYOND_SCALE,
};

// The design is one of a table that has passed module_table_check.
struct compact_format compact_format_of(const Gbts__ModuleDesign *design);

// Rounds to the nearest code, except that a positive activation never gets code 0. Only a format that saturates
// clamps it.
enum cell_fault compact_encode(const struct compact_format *format, struct cell cell, uint32_t *word);
bool compact_is_beyond_scale(const struct compact_format *format, float activation);

struct run_outcome {
    size_t encoded, saturated;
    enum cell_fault fault; // of the next cell, if not all were encoded
};

// compact_encode for a module's cells, to little-endian words at any alignment.
struct run_outcome compact_encode_run(const struct compact_format *format, size_t count, const uint32_t *channel0,
                                      const uint32_t *channel1, const float *activation, uint8_t *restrict out);

// Says why a cell does not fit, in words that can follow the cell's name.
void compact_explain(const struct compact_format *format, enum cell_fault fault, char *text, size_t size);

#endif
