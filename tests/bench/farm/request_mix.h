// The requests that a crowd of clients sends, each with the results that its events got when they were sent alone.
#ifndef GBTS_TESTS_BENCH_FARM_REQUEST_MIX_H
#define GBTS_TESTS_BENCH_FARM_REQUEST_MIX_H

#include "client/lib/gbts.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/simulator/random.h"
#include "proto/detector.pb-c.h"

enum known_request_form {
    KNOWN_REQUEST_COMPACT,
    KNOWN_REQUEST_EXACT,
    KNOWN_REQUEST_POINTS, // the measurements that the server makes of the cells
};

// All zero asks for the seeds of compact cells, with the default options.
struct recipe {
    enum known_request_form form;
    bool clusters, region;
    double options[GBTS_OPTION_STAGE_TIMES]; // by enum gbts_option
};

// One event of a request, and the code that it must end with.
struct portion {
    const struct event_cells *cells;
    int code;
};

struct known_request {
    gbts_request *request;
    size_t first_id, event_count; // its events are numbered on from first_id
    double weight;
};

// Starts as all zero but for the client. Any threads may read it once it is complete.
struct request_mix {
    gbts_client *client; // gives the references; not owned
    size_t known_request_count, known_request_capacity;
    struct known_request *requests;
    size_t reference_count, reference_capacity;
    gbts_reply **references; // by event id
    double weight;           // of all requests
};

// Those that return bool give false after a message.

// `weight` is how often the request is sent, in proportion to the others.
bool request_mix_add(struct request_mix *mix, const struct recipe *recipe, const struct portion *portions, size_t count,
                     double weight);
// Simulated events of up to `usual` collisions, in every form, with every option, in batches, and with flaws.
bool request_mix_add_mixture(struct request_mix *mix, const Gbts__Geometry *geometry, uint32_t usual);
void request_mix_free(struct request_mix *mix);

const struct known_request *request_mix_pick(const struct request_mix *mix, struct random *random);
// Whether each event has its id, its code and the very bytes that it got alone.
bool request_mix_confirms(const struct request_mix *mix, const struct known_request *known, const gbts_reply *reply);

// The cells of event `index` of a simulated run. Either way the caller frees them.
bool simulate_cells(const Gbts__Geometry *geometry, uint32_t collisions, uint64_t index, struct event_cells *cells);
// Noise in one module of each barrel, all in line with the origin.
bool burst_cells(const Gbts__Geometry *geometry, uint64_t count, struct event_cells *cells);

#endif
