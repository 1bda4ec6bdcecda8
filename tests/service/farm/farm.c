#include "tests/service/farm/farm.h"

#include "proto/stored_file.h"
#include "tests/support/program.h"
#include "tests/support/scratch.h"
#include "tests/unit/engine/samples.h"

enum {
    HANG_SECONDS = 300
};

struct farm farm_start(const char *const *arguments)
{
    struct path geometry = scratch("farm.geometry");
    struct failure failure;
    ASSERT_WORKS(geometry_write(geometry.text, sample_geometry(), NULL, &failure));
    const char *list[PROGRAM_MAX_ARGUMENTS] = {0};
    size_t count = program_add_arguments(list, 0,
                                         DAEMON_ARGUMENTS("--geometry", geometry.text, "--backend", "cpu",
                                                          "--cpu-threads", "2", "--listen", "tcp://127.0.0.1:*"));
    program_add_arguments(list, count, arguments);
    struct farm farm = {.daemon = test_daemon_spawn(list), .session = SESSION_DEFAULTS};
    farm.session.servers = (struct text_list){1, {test_daemon_endpoint(farm.daemon)}};
    farm.session.connect_timeout = farm.session.timeout = HANG_SECONDS;
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_msg(session_try(&farm.session, &farm.client, message) == GBTS_OK, "%s", message);
    farm.mix.client = farm.client;
    return farm;
}

void farm_stop(struct farm *farm)
{
    request_mix_free(&farm->mix);
    gbts_client_destroy(farm->client);
    test_daemon_stop(farm->daemon);
}

void farm_offer(struct farm *farm, uint32_t collisions)
{
    struct event_cells cells;
    ck_assert(simulate_cells(sample_geometry(), collisions, farm->mix.known_request_count, &cells));
    ck_assert(request_mix_add(&farm->mix, &(struct recipe){0}, &(struct portion){&cells, GBTS_OK}, 1, 1));
    event_cells_free(&cells);
    const gbts_reply *alone = farm->mix.references[farm->mix.reference_count - 1];
    ck_assert_uint_gt(gbts_result_count(gbts_reply_event(alone, 0), GBTS_COUNT_SEEDS), 0);
}

void farm_gather(struct farm *farm, struct crowd *crowd, uint64_t clients, uint64_t in_flight, uint64_t events)
{
    farm_gather_by(farm, crowd, false, clients, in_flight, events);
}

void farm_gather_by(struct farm *farm, struct crowd *crowd, bool bare, uint64_t clients, uint64_t in_flight,
                    uint64_t events)
{
    *crowd = (struct crowd){.session = &farm->session, .mix = &farm->mix, .options = {.events = events, .bare = bare}};
    crowd->options.load =
        (struct load_options){.clients = clients, .in_flight = in_flight, .duration = HANG_SECONDS, .rounds = 1};
    ck_assert(crowd_connect(crowd));
}

double farm_fact(struct farm *farm, const char *name)
{
    gbts_reply *reply;
    double value;
    ck_assert_int_eq(gbts_status(farm->client, 0, GBTS_FOREVER, &reply), GBTS_OK);
    ck_assert_int_eq(gbts_fact_number(reply, name, &value), GBTS_OK);
    gbts_reply_destroy(reply);
    return value;
}
