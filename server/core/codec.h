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
    // Writes request->event_count events and their ids. After anything but UNPACKED, the slot is
    // as it was.
    enum unpacking (*unpack)(struct request *request, struct engine_slot *slot, struct engine_event *events,
                             uint64_t *event_ids);
    // Adds the results of the request's next events, at most ENGINE_MAX_BATCH_EVENTS, to its reply. The last of them
    // give the request its outcome, as does a failure.
    void (*pack_results)(struct request *request, const uint64_t *event_ids, struct engine_result *results,
                         uint32_t count);
    void (*pack_status)(struct request *request, const struct status *status);
};

#endif
