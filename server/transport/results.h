// Packs the engine's results as a reply's body.
#ifndef GBTS_SERVER_TRANSPORT_RESULTS_H
#define GBTS_SERVER_TRANSPORT_RESULTS_H

#include "server/core/request.h"

// The codec's `pack_results`.
void results_pack(struct request *request, const uint64_t *event_ids, struct engine_result *results, uint32_t count);

#endif
