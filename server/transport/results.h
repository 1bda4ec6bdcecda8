// Packs the engine's results as a reply's body.
#ifndef GBTS_SERVER_TRANSPORT_RESULTS_H
#define GBTS_SERVER_TRANSPORT_RESULTS_H

#include "server/core/request.h"

// Gives the request its outcome. Each array has request->event_count items.
void results_pack(struct request *request, const struct engine_event *events, const uint64_t *event_ids,
                  struct engine_result *results, const struct engine_timing *timing);

#endif
