// The requests that a crowd of clients sends, each with the results that its events got when they were sent alone.
#ifndef GBTS_TESTS_BENCH_FARM_MENU_H
#define GBTS_TESTS_BENCH_FARM_MENU_H

#include "client/lib/gbts.h"
#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/simulator/random.h"
#include "proto/detector.pb-c.h"

enum dish_form {
    DISH_COMPACT,
    DISH_EXACT,
    DISH_POINTS, // the measurements that the server makes of the cells
};

// All zero asks for the seeds of compact cells, with the default options.
struct recipe {
    enum dish_form form;
    bool clusters, region;
    double options[GBTS_OPTION_STAGE_TIMES]; // by enum gbts_option
};

// One event of a request, and the code that it must end with.
struct portion {
    const struct event_cells *cells;
    int code;
};

struct dish {
    gbts_request *request;
    size_t first_id, event_count; // its events are numbered on from first_id
    double weight;
};

// Starts as all zero but for the client. Any threads may read it once it is complete.
struct menu {
    gbts_client *client; // gives the references; not owned
    size_t dish_count, dish_capacity;
    struct dish *dishes;
    size_t reference_count, reference_capacity;
    gbts_reply **references; // by event id
    double weight;           // of all dishes
};

// Those that return bool give false after a message.

// `weight` is how often the request is sent, in proportion to the others.
bool menu_add(struct menu *menu, const struct recipe *recipe, const struct portion *portions, size_t count,
              double weight);
// Simulated events of up to `usual` collisions, in every form, with every option, in batches, and with flaws.
bool menu_add_mixture(struct menu *menu, const Gbts__Geometry *geometry, uint32_t usual);
void menu_free(struct menu *menu);

const struct dish *menu_pick(const struct menu *menu, struct random *random);
// Whether each event has its id, its code and the very bytes that it got alone.
bool menu_confirms(const struct menu *menu, const struct dish *dish, const gbts_reply *reply);

// The cells of event `index` of a simulated run. Either way the caller frees them.
bool simulate_cells(const Gbts__Geometry *geometry, uint32_t collisions, uint64_t index, struct event_cells *cells);

#endif
