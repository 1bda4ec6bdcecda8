// Links and width tables from events with truth. docs/detector.md gives the rules.
#ifndef GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_H
#define GBTS_CLIENT_TOOLKIT_LEARNING_LEARN_H

#include "client/toolkit/learning/learning.h"
#include "client/toolkit/truth/true_events.h"
#include "proto/detector.pb-c.h"
#include "proto/support/failure.h"

struct learning learning_defaults(void);

// After a failure the geometry can only be freed.
bool geometry_learn(Gbts__Geometry *geometry, const struct learning *settings, const struct true_events *events,
                    struct learning_summary *learned, struct failure *failure);

#endif
