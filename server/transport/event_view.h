// An event and its options, seen as the engine's or as the protocol's. No column is copied.
#ifndef GBTS_SERVER_TRANSPORT_EVENT_VIEW_H
#define GBTS_SERVER_TRANSPORT_EVENT_VIEW_H

#include "proto/column_names.h"
#include "server/core/request.h"

struct options_message {
    Gbts__Options options;
    Gbts__Region regions[ENGINE_MAX_REGIONS], *pointers[ENGINE_MAX_REGIONS];
    char seed_columns[COLUMN_NAMES_BYTES], measurement_columns[COLUMN_NAMES_BYTES];
};

struct engine_event event_for_engine(const struct request *request, const Gbts__Event *message);
Gbts__Event event_as_message(const struct engine_event *event, uint64_t id);
// The result points into `storage` and the request.
Gbts__Options *options_as_message(struct options_message *storage, const struct request *request);

#endif
