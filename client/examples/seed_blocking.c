// Seeds one event with one blocking call, and prints a row for each hit of each seed.
//
//     seed_blocking tcp://127.0.0.1:5555 cells.csv
#include <gbts.h>

#include "cells.h"

enum {
    CONNECT_MS = 5000,
    REPLY_MS = 30000
};

static void print_seeds(const gbts_result *result)
{
    const uint32_t *start = gbts_result_integers(result, GBTS_SEED_HIT_START, NULL);
    const float *x = gbts_result_floats(result, GBTS_HIT_X, NULL);
    const float *y = gbts_result_floats(result, GBTS_HIT_Y, NULL);
    const float *z = gbts_result_floats(result, GBTS_HIT_Z, NULL);
    puts("event,seed_id,x,y,z");
    for (size_t seed = 0; seed < gbts_result_count(result, GBTS_COUNT_SEEDS); seed++)
        for (uint32_t hit = start[seed]; hit < start[seed + 1]; hit++)
            printf("%" PRIu64 ",%zu,%.9g,%.9g,%.9g\n", gbts_result_event_id(result), seed, x[hit], y[hit], z[hit]);
}

static int seed_event(gbts_client *client, uint64_t id, const struct cells *cells)
{
    gbts_request *request;
    gbts_reply *reply = NULL;
    int code = gbts_request_create(client, GBTS_SEED, &request);
    if (code == GBTS_OK)
        code = gbts_request_add_cells(request, id, GBTS_EXACT, cells->count, cells->module, cells->channel0,
                                      cells->channel1, cells->activation);
    if (code == GBTS_OK)
        code = gbts_call(client, request, REPLY_MS, &reply);
    if (code == GBTS_OK)
        print_seeds(gbts_reply_event(reply, 0));
    else
        fprintf(stderr, "%s\n", reply ? gbts_reply_message(reply) : gbts_strerror(code));
    gbts_reply_destroy(reply);
    gbts_request_destroy(request);
    return code;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: seed_blocking ENDPOINT CELLS.csv\n", stderr);
        return 2;
    }
    struct cells *cells = read_cells(argv[2]);
    if (!cells)
        return 1;

    gbts_client *client;
    char cause[GBTS_MESSAGE_BYTES] = "";
    int code = gbts_client_create(&client);
    if (code == GBTS_OK)
        code = gbts_client_add_server(client, argv[1]);
    if (code == GBTS_OK)
        code = gbts_connect(client, CONNECT_MS, cause, sizeof cause);
    if (code == GBTS_OK)
        code = seed_event(client, 0, cells);
    else
        fprintf(stderr, "cannot connect to %s: %s\n", argv[1], *cause ? cause : gbts_strerror(code));
    gbts_client_destroy(client);
    free(cells);
    return code != GBTS_OK || fflush(stdout) != 0 || ferror(stdout);
}
