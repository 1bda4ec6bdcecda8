#include "tests/service/farm/site.h"

#include "proto/stored_file.h"
#include "tests/support/program.h"
#include "tests/support/scratch.h"
#include "tests/unit/engine/samples.h"

enum {
    HANG_SECONDS = 300
};

struct site site_start(const char *const *arguments)
{
    struct path geometry = scratch("site.geometry");
    struct failure failure;
    ASSERT_WORKS(geometry_write(geometry.text, sample_geometry(), NULL, &failure));
    const char *list[PROGRAM_MAX_ARGUMENTS] = {0};
    size_t count = program_add_arguments(list, 0,
                                         DAEMON_ARGUMENTS("--geometry", geometry.text, "--backend", "cpu",
                                                          "--cpu-threads", "2", "--listen", "tcp://127.0.0.1:*"));
    program_add_arguments(list, count, arguments);
    struct site site = {.daemon = test_daemon_spawn(list), .session = SESSION_DEFAULTS};
    site.session.servers = (struct text_list){1, {test_daemon_endpoint(site.daemon)}};
    site.session.connect_timeout = site.session.timeout = HANG_SECONDS;
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_msg(session_try(&site.session, &site.client, message) == GBTS_OK, "%s", message);
    site.menu.client = site.client;
    return site;
}

void site_stop(struct site *site)
{
    menu_free(&site->menu);
    gbts_client_destroy(site->client);
    test_daemon_stop(site->daemon);
}

void site_offer(struct site *site, uint32_t collisions)
{
    struct event_cells cells;
    ck_assert(simulate_cells(sample_geometry(), collisions, site->menu.dish_count, &cells));
    ck_assert(menu_add(&site->menu, &(struct recipe){0}, &(struct portion){&cells, GBTS_OK}, 1, 1));
    event_cells_free(&cells);
    const gbts_reply *alone = site->menu.references[site->menu.reference_count - 1];
    ck_assert_uint_gt(gbts_result_count(gbts_reply_event(alone, 0), GBTS_COUNT_SEEDS), 0);
}

void site_gather(struct site *site, struct crowd *crowd, uint64_t clients, uint64_t in_flight, uint64_t events)
{
    site_gather_by(site, crowd, false, clients, in_flight, events);
}

void site_gather_by(struct site *site, struct crowd *crowd, bool bare, uint64_t clients, uint64_t in_flight,
                    uint64_t events)
{
    *crowd =
        (struct crowd){.session = &site->session, .menu = &site->menu, .options = {.events = events, .bare = bare}};
    crowd->options.load =
        (struct load_options){.clients = clients, .in_flight = in_flight, .duration = HANG_SECONDS, .rounds = 1};
    ck_assert(crowd_connect(crowd));
}

double site_fact(struct site *site, const char *name)
{
    gbts_reply *reply;
    double value;
    ck_assert_int_eq(gbts_status(site->client, 0, GBTS_FOREVER, &reply), GBTS_OK);
    ck_assert_int_eq(gbts_fact_number(reply, name, &value), GBTS_OK);
    gbts_reply_destroy(reply);
    return value;
}
