// The four calls, when the request as a whole is good.
#include <math.h>
#include <stdlib.h>

#include "proto/module_table.h"
#include "tests/service/daemon/daemon_fixture.h"

static struct reply call(struct peer *peer, Gbts__Call kind, Gbts__Options *options, Gbts__Event **events, size_t count)
{
    Gbts__RequestHeader header = header_for(kind, 77, (uint32_t)count);
    header.options = options;
    peer_send(peer, &header, events, count);
    struct reply reply = peer_expect(peer, 77, GBTS__CODE__OK);
    ck_assert_uint_eq(reply.body->n_results, count);
    return reply;
}

static struct reply call_with(struct peer *peer, Gbts__Call kind, Gbts__Options *options, Gbts__Event *event)
{
    struct reply reply = call(peer, kind, options, &event, 1);
    ck_assert_msg(reply.body->results[0]->code == GBTS__CODE__OK, "%s", reply.body->results[0]->message);
    return reply;
}

START_TEST(hello_gives_the_terms_and_on_request_the_table)
{
    uint64_t geometry_version;
    telescope_write(&geometry_version);
    struct daemon_fixture fixture =
        daemon_fixture_start(DAEMON_ARGUMENTS("--max-events", "50", "--credit-window", "7", "--max-cells", "123456"));
    Gbts__RequestHeader header = header_for(GBTS__CALL__HELLO, 1, 0);
    header.fingerprint = 0;
    header.with_module_table = _i;
    peer_send(fixture.peer, &header, NULL, 0);
    struct reply reply = peer_expect(fixture.peer, 1, GBTS__CODE__OK);
    const Gbts__Hello *hello = reply.body->hello;
    ck_assert_str_eq(hello->server_version, GBTS_VERSION);
    ck_assert_str_eq(hello->backend, test_daemon_backend());
    ck_assert_str_eq(hello->geometry_name, "telescope");
    ck_assert_uint_eq(hello->fingerprint, telescope_fingerprint());
    ck_assert(hello->max_events == 50 && hello->credit_window == 7 && hello->max_cells == 123456);
    ck_assert(hello->max_frame_bytes > 31 << 20 && hello->max_frame_bytes <= 32 << 20);
    ck_assert_int_eq(hello->module_table != NULL, _i);
    if (hello->module_table)
        ck_assert_uint_eq(module_table_fingerprint(hello->module_table), hello->fingerprint);
    ck_assert_uint_eq(reply.header->versions->geometry, geometry_version);
    ck_assert_uint_eq(reply.header->versions->conditions, 0);
    ck_assert_ptr_null(reply.body->status);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

static void assert_straight_tracks(const Gbts__Seeds *seeds, size_t tracks)
{
    ck_assert(seeds->n_quality == tracks && seeds->n_q_over_pt == tracks && seeds->n_phi == tracks);
    ck_assert(seeds->n_eta == tracks && seeds->n_z0 == tracks && seeds->n_d0 == tracks && seeds->n_chi2 == tracks);
    ck_assert_uint_eq(seeds->n_hit_start, tracks + 1);
    ck_assert_uint_eq(seeds->n_hit_x, tracks * TELESCOPE_LAYERS);
    for (size_t i = 0; i < seeds->n_hit_x; i++) {
        size_t seed = i / TELESCOPE_LAYERS, layer = i % TELESCOPE_LAYERS;
        ck_assert_uint_eq(seeds->hit_start[seed], i - layer);
        ck_assert_float_eq(seeds->hit_x[i], (double)(layer + 1) * TELESCOPE_SPACING);
        ck_assert_float_eq_tol(atan2f(seeds->hit_y[i], seeds->hit_x[i]), seeds->phi[seed], 1e-3);
        ck_assert_float_eq_tol(seeds->hit_z[i], hypotf(seeds->hit_x[i], seeds->hit_y[i]) * sinhf(seeds->eta[seed]),
                               0.1);
    }
}

START_TEST(every_form_of_an_event_gives_its_tracks)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Event *events[] = {event_of_tracks(UINT64_MAX, 5), event_of_tracks(UINT64_MAX, 5), event_of_tracks(0, 5)};
    event_make_compact(events[1]);
    event_make_points(events[2]);
    struct reply reply = call(fixture.peer, GBTS__CALL__SEED, NULL, events, 3);
    Gbts__EventResult **results = reply.body->results;
    for (int i = 0; i < 3; i++) {
        ck_assert_msg(results[i]->code == GBTS__CODE__OK, "%s", results[i]->message);
        assert_straight_tracks(results[i]->seeds, 5);
        ck_assert_ptr_null(results[i]->measurements);
    }
    ck_assert(results[0]->event_id == UINT64_MAX && results[2]->event_id == 0);
    assert_same_message(&results[0]->base, &results[1]->base);
    const Gbts__Counts *counts = results[0]->counts;
    ck_assert(counts->cells == 20 && counts->clusters == 20 && counts->nodes == 20 && counts->edges >= 15);
    ck_assert(results[0]->seeds->n_hit_source == 0 && results[2]->seeds->n_hit_source == 20);
    ck_assert_uint_gt(reply.header->timing->compute_us, 0);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(options_reach_the_engine)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Region region = GBTS__REGION__INIT, *regions[] = {&region};
    region.eta_min = region.phi_min = -1;
    region.eta_max = 1;
    region.phi_max = -0.0375F; // between the second track and the third
    region.z_min = -50;
    region.z_max = 50;
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.triplets = options.with_covariance = options.with_cells = true;
    options.n_regions = _i;
    options.regions = regions;
    struct reply reply = call_with(fixture.peer, GBTS__CALL__SEED, &options, event_of_tracks(1, TELESCOPE_MAX_TRACKS));
    const Gbts__Seeds *seeds = reply.body->results[0]->seeds;
    const Gbts__Measurements *measurements = reply.body->results[0]->measurements;
    ck_assert_uint_ge(seeds->n_quality, 2);
    float highest_phi = -INFINITY;
    for (size_t i = 0; i < seeds->n_phi; i++)
        highest_phi = fmaxf(highest_phi, seeds->phi[i]);
    ck_assert_int_eq(highest_phi < 0, _i);
    ck_assert_uint_eq(seeds->n_hit_x, 3 * seeds->n_quality);
    ck_assert_uint_eq(seeds->n_covariance, 15 * seeds->n_quality);
    ck_assert_uint_eq(seeds->n_hit_source, seeds->n_hit_x);
    ck_assert_uint_eq(measurements->n_cell_index, measurements->n_module);
    for (size_t i = 0; i < seeds->n_hit_x; i++)
        ck_assert_float_eq(measurements->y[seeds->hit_source[i]], seeds->hit_y[i]);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(cluster_gives_measurements_and_their_cells)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.with_cells = true;
    Gbts__Event *event = event_of_noise(5, 3);
    event->channel0[0] = 3; // joins the cells on channels 2 and 4
    if (_i)
        event_make_compact(event);
    struct reply reply = call_with(fixture.peer, GBTS__CALL__CLUSTER, &options, event);
    const Gbts__Measurements *found = reply.body->results[0]->measurements;
    ck_assert_ptr_null(reply.body->results[0]->seeds);
    ck_assert(found->n_module == 1 && found->module[0] == TELESCOPE_SPARE_ID && found->cells[0] == 3);
    ck_assert_float_eq_tol(found->u[0], (3 - TELESCOPE_CHANNELS / 2.0) * TELESCOPE_PITCH, 1e-4);
    ck_assert_float_eq_tol(found->v[0], -TELESCOPE_CHANNELS / 2.0 * TELESCOPE_PITCH, 1e-4);
    ck_assert_float_gt(found->var_u[0], found->var_v[0]);
    ck_assert_float_eq_tol(found->width[0], TELESCOPE_PITCH, 1e-4);
    ck_assert(found->x[0] == 200 && found->y[0] == found->u[0] && found->z[0] == found->v[0]);
    ck_assert(found->n_cell_start == 2 && found->n_cell_index == 3 && found->n_cell_label == 3);
    for (uint32_t i = 0; i < 3; i++)
        ck_assert(found->cell_index[i] == i && found->cell_label[i] == 0);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(empty_events_and_empty_requests_are_good)
{
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    reply_free(call(fixture.peer, GBTS__CALL__SEED, NULL, NULL, 0));
    struct reply alone = call_with(fixture.peer, GBTS__CALL__SEED, NULL, event_of_tracks(3, 4));
    Gbts__Event *events[] = {event_of_noise(1, 0), event_of_noise(2, 1), event_of_tracks(3, 4), event_of_noise(4, 0)};
    struct reply reply = call(fixture.peer, GBTS__CALL__SEED, NULL, events, 4);
    for (size_t i = 0; i < 4; i++) {
        ck_assert_int_eq(reply.body->results[i]->code, GBTS__CODE__OK);
        ck_assert_uint_eq(reply.body->results[i]->event_id, i + 1);
        ck_assert_uint_eq(reply.body->results[i]->seeds->n_quality, i == 2 ? 4 : 0);
    }
    assert_same_message(&reply.body->results[2]->base, &alone.body->results[0]->base);
    reply_free(alone);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(bad_events_fail_alone_and_are_counted)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--max-cells", "1000"));
    struct reply alone = call_with(fixture.peer, GBTS__CALL__SEED, NULL, event_of_tracks(0, 3));
    Gbts__Event *events[8];
    for (int i = 0; i < 8; i++)
        events[i] = i == 6 ? event_of_noise(0, 1001) : event_of_tracks(0, 3);
    events[1]->run_module[2] = 424242;
    events[2]->channel1[7] = TELESCOPE_CHANNELS;
    events[3]->activation[8] = NAN;
    events[4]->activation[9] = -1;
    events[5]->n_channel1--;
    const char *const causes[] = {NULL, "424242", "cell 7", "cell 8", "cell 9", "11", "1000"};
    struct reply reply = call(fixture.peer, GBTS__CALL__SEED, NULL, events, 8);
    for (int i = 1; i <= 6; i++) {
        const Gbts__EventResult *result = reply.body->results[i];
        ck_assert_int_eq(result->code, i == 6 ? GBTS__CODE__TOO_LARGE : GBTS__CODE__BAD_EVENT);
        ASSERT_CONTAINS(result->message, causes[i]);
        ck_assert(!result->seeds && !result->counts);
    }
    assert_same_message(&reply.body->results[0]->base, &alone.body->results[0]->base);
    assert_same_message(&reply.body->results[7]->base, &alone.body->results[0]->base);
    reply_free(alone);
    reply_free(reply);

    Gbts__ServerStatus status = peer_status(fixture.peer);
    ck_assert(status.requests == 2 && status.refused_requests == 0 && status.events == 9 && status.failed_events == 6);
    ck_assert(status.batches == 2 && status.clients == 1 && status.slots == 2 && status.uptime_seconds > 0);
    ck_assert(status.queued_requests == 0 && status.queued_bytes == 0 && status.arena_bytes == 256 << 20);
    ck_assert(status.arena_high_water_bytes > 0 && status.arena_high_water_bytes <= status.arena_bytes);
    daemon_fixture_stop(&fixture);
}
END_TEST

START_TEST(conditions_apply_and_are_named)
{
    uint64_t version;
    const char *path = telescope_write_conditions(TELESCOPE_SPARE_ID, telescope_fingerprint(), "run 7", &version);
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS("--conditions", path));
    struct reply reply = call_with(fixture.peer, GBTS__CALL__CLUSTER, NULL, event_of_noise(1, 10));
    ck_assert_uint_eq(reply.header->versions->conditions, version);
    ck_assert(reply.body->results[0]->counts->suppressed_cells == 10 && reply.body->results[0]->counts->clusters == 0);
    reply_free(reply);
    reply = call(fixture.peer, GBTS__CALL__HELLO, NULL, NULL, 0);
    ck_assert_str_eq(reply.body->hello->conditions_label, "run 7");
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

static uint64_t settings_version_with(const char *flag, const char *value)
{
    struct daemon_fixture fixture = daemon_fixture_start(DAEMON_ARGUMENTS(flag, value));
    struct reply reply = call(fixture.peer, GBTS__CALL__HELLO, NULL, NULL, 0);
    uint64_t version = reply.header->versions->settings;
    reply_free(reply);
    daemon_fixture_stop(&fixture);
    return version;
}

START_TEST(only_physics_changes_the_version_of_the_settings)
{
    uint64_t version = settings_version_with("--slots", "1");
    ck_assert_uint_eq(settings_version_with("--queue-mb", "5"), version);
    ck_assert_uint_ne(settings_version_with("--min-pt", "1234"), version);
}
END_TEST

// Frames as a client of version 1 sends them, written out so that no change of the .proto files can go unnoticed.
START_TEST(a_request_of_version_1_is_still_understood)
{
    static uint8_t header[] = "\x08\x01"
                              "\x11\x2a\0\0\0\0\0\0\0"
                              "\x18\x03"
                              "\x28\x01"
                              "\x21........";
    static uint8_t body[] = "\x0a\x1f"
                            "\x09\x07\0\0\0\0\0\0\0"
                            "\x12\x08\xec\x03\0\0\0\0\0\0"
                            "\x1a\x04\x01\0\0\0"
                            "\x22\x04\0\x04\x40\x80";
    for (int i = 0; i < 8; i++)
        header[sizeof header - 9 + i] = (uint8_t)(telescope_fingerprint() >> 8 * i);
    struct daemon_fixture fixture = daemon_fixture_start(NULL);
    peer_send_frames(fixture.peer, (ProtobufCBinaryData[]){{sizeof header - 1, header}, {sizeof body - 1, body}}, 2);
    struct reply reply = peer_expect(fixture.peer, 42, GBTS__CODE__OK);
    const Gbts__EventResult *result = reply.body->results[0];
    ck_assert(result->event_id == 7 && result->code == GBTS__CODE__OK && result->measurements->n_u == 1);
    ck_assert_float_eq_tol(result->measurements->u[0], 0, 1e-4);
    ck_assert_float_eq_tol(result->measurements->v[0], 0, 1e-4);
    reply_free(reply);
    daemon_fixture_stop(&fixture);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("daemon calls");
    TCase *group = test_case(suite, "calls");
    tcase_add_loop_test(group, hello_gives_the_terms_and_on_request_the_table, 0, 2);
    tcase_add_test(group, every_form_of_an_event_gives_its_tracks);
    tcase_add_loop_test(group, options_reach_the_engine, 0, 2);
    tcase_add_loop_test(group, cluster_gives_measurements_and_their_cells, 0, 2);
    tcase_add_test(group, empty_events_and_empty_requests_are_good);
    tcase_add_test(group, bad_events_fail_alone_and_are_counted);
    tcase_add_test(group, conditions_apply_and_are_named);
    tcase_add_test(group, only_physics_changes_the_version_of_the_settings);
    tcase_add_test(group, a_request_of_version_1_is_still_understood);
    return suite;
}
