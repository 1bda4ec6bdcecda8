// The client's thread, and the sockets that it polls.
#ifndef GBTS_CLIENT_LIB_FARM_LOOP_H
#define GBTS_CLIENT_LIB_FARM_LOOP_H

#include "client/lib/farm/farm.h"

struct loop {
    struct farm *farm;
    struct pollfd *watched; // the dispatcher's wake_fd, then those of every link in turn
    pthread_t thread;
};

// Opens all servers and starts the thread. Returns the outcome's code. After a failure nothing is left open.
int loop_start(struct loop *loop, struct farm *farm, struct outcome *outcome);
// Without the lock, once the farm is closed.
void loop_join(struct loop *loop);

#endif
