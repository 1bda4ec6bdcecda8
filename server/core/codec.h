// How the bytes of a request become events, and results the bytes of a reply. The transport supplies it.
#ifndef GBTS_SERVER_CORE_CODEC_H
#define GBTS_SERVER_CORE_CODEC_H

#include "server/core/status.h"

enum unpacking {
    UNPACKED,
    UNPACK_REFUSED,
    UNPACK_INPUT_FULL,
};

struct codec {
    // Writes request->event_count events and their ids, and releases the body. After anything but UNPACKED, the slot is
    // as it was.
    enum unpacking (*unpack)(struct request *request, struct engine_slot *slot, struct engine_event *events,
                             uint64_t *event_ids);
    // These two give the request its outcome. Each array has request->event_count items.
    void (*pack_results)(struct request *request, const struct engine_event *events, const uint64_t *event_ids,
                         struct engine_result *results, const struct engine_timing *timing);
    void (*pack_status)(struct request *request, const struct status *status);
};

#endif
