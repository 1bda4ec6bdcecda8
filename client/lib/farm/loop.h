// The client's thread, and the callers that receive in its place.
#ifndef GBTS_CLIENT_LIB_FARM_LOOP_H
#define GBTS_CLIENT_LIB_FARM_LOOP_H

#include "client/lib/farm/farm.h"

struct loop {
    struct farm *farm;
    pthread_t thread;
};

// Opens all servers and starts the thread. Returns the outcome's code. After a failure nothing is left open.
int loop_start(struct loop *loop, struct farm *farm, struct outcome *outcome);
// Without the lock, once the farm is closed.
void loop_join(struct loop *loop);
// For a caller, in place of clock_wait. It receives meanwhile, unless another caller does.
bool loop_await(struct farm *farm, pthread_cond_t *condition, int64_t deadline);

#endif
