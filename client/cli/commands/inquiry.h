// What ping and status share: each server is asked by itself, so that none hides the state of another.
#ifndef GBTS_CLIENT_CLI_COMMANDS_INQUIRY_H
#define GBTS_CLIENT_CLI_COMMANDS_INQUIRY_H

#include <stdio.h>

#include "client/cli/remote/session.h"

struct answer {
    const char *server;
    const gbts_reply *reply;
    double round_trip_ms;
};

struct inquiry {
    const char *name, *description, *example;
    int (*ask)(gbts_client *client, size_t server, int timeout_ms, gbts_reply **reply);
    // Writes an answer for people. NULL: every fact, a line each.
    void (*describe)(FILE *file, const struct answer *answer);
    bool can_watch;
};

// Returns the exit status.
int inquiry_run(const struct inquiry *inquiry, int argc, char **argv);

#endif
