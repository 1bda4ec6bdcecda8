// Keeps failed events as files that 'gbtsctl seed' can send again. The caller only copies an event: a thread of its
// own writes it. What does not fit in memory or in the disk budget is counted and left out.
#ifndef GBTS_SERVER_ADMIN_FAILED_EVENTS_H
#define GBTS_SERVER_ADMIN_FAILED_EVENTS_H

#include "server/config/settings.h"
#include "server/core/counters.h"

struct failed_events;

// *saver stays NULL without the setting. The functions below then do nothing.
bool failed_events_start(struct failed_events **saver, const struct settings *settings, struct counters *counters,
                         struct failure *failure);
// Writes what is waiting, and ends the thread. Later events are left out.
void failed_events_finish(struct failed_events *saver);
// Calls failed_events_finish first. No other thread may use it any more.
void failed_events_free(struct failed_events *saver);

// Safe from any thread. The context is a struct failed_events.
void failed_events_keep(void *context, const struct request *request, const struct engine_event *event,
                        uint64_t event_id, const char *cause);

#endif
