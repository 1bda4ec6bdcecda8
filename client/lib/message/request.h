#ifndef GBTS_CLIENT_LIB_MESSAGE_REQUEST_H
#define GBTS_CLIENT_LIB_MESSAGE_REQUEST_H

#include <stdbool.h>

#include "client/lib/gbts.h"
#include "client/lib/message/buffer.h"
#include "proto/column_names.h"
#include "proto/service.pb-c.h"

// The regions travel in the header, which must stay small. Servers take fewer than this.
enum {
    REQUEST_MAX_REGIONS = 64
};

// What must be remembered of an event in order to check its result.
struct event_record {
    uint64_t id;
    size_t inputs;       // cells or space points
    size_t offset, size; // of its bytes in the body
    size_t fields_size;  // see framing.h
    size_t saturated_cells;
    bool is_points, is_dense;
    int code;      // not GBTS_OK: the event could not be packed, and is not in the body
    char *message; // why, then
};

struct gbts_request {
    const Gbts__ModuleTable *table;        // the client's
    const atomic_bool *servers_take_dense; // likewise
    uint64_t fingerprint;
    uint64_t max_frame_bytes; // the largest that any server took when the request was made
    uint64_t max_cells;       // likewise

    Gbts__Call call;
    Gbts__Options options; // every part of its trial comes from malloc
    Gbts__Region regions[REQUEST_MAX_REGIONS];
    Gbts__Region *region_pointers[REQUEST_MAX_REGIONS];
    column_set seed_columns, measurement_columns;
    char seed_names[COLUMN_NAMES_BYTES], measurement_names[COLUMN_NAMES_BYTES]; // of those, for the options
    Gbts__Versions insist;
    protobuf_c_boolean with_stage_times, has_beam;

    struct event_record *events;
    size_t event_count, event_capacity;
    uint32_t packed_count; // the events in the body
    struct buffer *body;   // a packed RequestBody
    size_t compact_size;   // the body's, were none of its events dense
};

#endif
