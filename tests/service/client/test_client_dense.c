// libgbts sends the dense form in place of the compact one where it can, and charges saturate where the geometry says.
#include <glob.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "proto/dense.h"
#include "proto/event_file.h"
#include "proto/module_table.h"
#include "proto/stored_file.h"
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"
#include "tests/support/command.h"
#include "tests/support/scratch.h"

static atomic_size_t dense_cells, compact_cells;

static enum relay_action count_cells(struct exchange *exchange)
{
    for (size_t i = 0; i < exchange->request->n_events; i++) {
        dense_cells += dense_cells_of(exchange->request->events[i]);
        compact_cells += exchange->request->events[i]->n_compact;
    }
    return RELAY_PASS;
}

static enum relay_action hide_features(struct exchange *exchange)
{
    exchange->body->hello->features[0] = '\0';
    return RELAY_PASS;
}

static void expect_sent(size_t dense, size_t compact)
{
    ck_assert_uint_eq(atomic_exchange(&dense_cells, 0), dense);
    ck_assert_uint_eq(atomic_exchange(&compact_cells, 0), compact);
}

// Of the fixture's first event. It lasts as long as the test.
static Gbts__Event compact_event(void)
{
    static uint64_t modules[1 << 16];
    static uint32_t lengths[COUNT_OF(modules)], words[COUNT_OF(modules)];
    const struct event_cells *cells = &fixture.events[0].cells;
    const Gbts__ModuleTable *table = fixture.geometry->modules;
    ck_assert(cells->count > DENSE_BLOCK_CELLS && cells->count <= COUNT_OF(words));
    Gbts__Event event = GBTS__EVENT__INIT;
    event.run_module = modules, event.run_length = lengths, event.compact = words;
    for (size_t i = 0; i < cells->count; i++) {
        if (i == 0 || cells->module[i] != cells->module[i - 1]) {
            modules[event.n_run_module++] = cells->module[i];
            lengths[event.n_run_length++] = 0;
        }
        lengths[event.n_run_length - 1]++;
        struct compact_format format =
            compact_format_of(table->designs[table->design[module_table_find(table, cells->module[i])]]);
        struct cell cell = {cells->channel0[i], cells->channel1[i], cells->activation[i]};
        EXPECT(compact_encode(&format, cell, &words[event.n_compact++]) == CELL_FITS, "cell %zu does not fit", i);
    }
    return event;
}

static Gbts__Event dense_event(void)
{
    static uint32_t column[1 << 17];
    Gbts__Event event = compact_event();
    event.n_dense = dense_encode(fixture.geometry->modules, &event, (uint8_t *)(event.dense = column)) / sizeof *column;
    event.n_compact = 0;
    return event;
}

static void add_words(gbts_request *request, Gbts__Event event)
{
    ASSERT_OK(gbts_request_add_compact(request, 0, event.n_run_module, event.run_module, event.run_length,
                                       event.n_compact, event.compact));
}

static void add_packed(gbts_request *request, Gbts__Event event)
{
    static uint8_t bytes[1 << 20];
    ASSERT_OK(gbts_request_add_packed(request, 0, bytes, gbts__event__pack(&event, bytes)));
}

enum {
    SAME_EVENTS = 3
};

// One event in each way of giving it. Then come one that fails, one too small to gain, and an exact one.
static gbts_request *mixed_request(gbts_client *client)
{
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, GBTS_SEED, &request));
    struct event_cells cells = fixture.events[0].cells;
    fixture_add_event(request, 0, GBTS_COMPACT, &cells);
    add_words(request, compact_event());
    add_packed(request, dense_event());
    Gbts__Event malformed = dense_event();
    malformed.dense[malformed.n_dense - 1] = UINT32_MAX;
    add_packed(request, malformed);
    cells.count = 1;
    fixture_add_event(request, 0, GBTS_COMPACT, &cells);
    fixture_add_event(request, 0, GBTS_EXACT, &fixture.events[1].cells);
    return request;
}

static void expect_same_results(gbts_reply *reply, const gbts_reply *expected)
{
    for (size_t i = 0; i < SAME_EVENTS; i++)
        assert_same_seeds(gbts_reply_event(reply, i), gbts_reply_event(expected, 0));
    ASSERT_CONTAINS(gbts_result_message(gbts_reply_event(reply, SAME_EVENTS)), "its shifts and widths");
    ck_assert_uint_eq(gbts_result_count(gbts_reply_event(reply, SAME_EVENTS + 1), GBTS_COUNT_CELLS), 1);
    assert_same_seeds(gbts_reply_event(reply, SAME_EVENTS + 2), gbts_reply_event(expected, SAME_EVENTS + 2));
    gbts_reply_destroy(reply);
}

START_TEST(each_daemon_gets_the_form_that_it_knows)
{
    size_t cells = SAME_EVENTS * fixture.events[0].cells.count;
    struct relay *older = relay_start(fixture.endpoint, count_cells, hide_features);
    struct relay *newer = relay_start(fixture.endpoint, count_cells, NULL);
    gbts_client *of_older = fixture_connect(relay_endpoint(older)), *of_newer = fixture_connect(relay_endpoint(newer));
    gbts_reply *expected = fixture_call(of_older, mixed_request(of_older), GBTS_ERROR_EVENT), *reply;
    expect_sent(0, cells + 1);
    uint64_t compact_bytes = gbts_reply_get(expected, GBTS_REPLY_SENT_BYTES);

    // A request that was made for one can go to the other, and is not changed by that.
    gbts_request *request = mixed_request(of_newer);
    ck_assert_int_eq(gbts_call(of_older, request, PATIENT_MS, &reply), GBTS_ERROR_EVENT);
    expect_sent(0, cells + 1);
    expect_same_results(reply, expected);
    reply = fixture_call(of_newer, request, GBTS_ERROR_EVENT);
    expect_sent(cells, 1);
    ck_assert_uint_lt(gbts_reply_get(reply, GBTS_REPLY_SENT_BYTES), compact_bytes - cells);
    expect_same_results(reply, expected);

    gbts_reply_destroy(expected);
    gbts_client_destroy(of_older);
    gbts_client_destroy(of_newer);
    relay_stop(older);
    relay_stop(newer);
}
END_TEST

static enum relay_action refuse(struct exchange *exchange)
{
    exchange->header->code = GBTS__CODE__SHUTTING_DOWN;
    return count_cells(exchange);
}

START_TEST(a_dense_request_is_retried_on_an_older_daemon)
{
    struct relay *newer = relay_start(fixture.endpoint, refuse, NULL);
    struct relay *older = relay_start(fixture.endpoint, count_cells, hide_features);
    gbts_client *client = fixture_new_client(relay_endpoint(newer));
    ASSERT_OK(gbts_client_add_fallback(client, relay_endpoint(older)));
    fixture_connect_all(client, 2);
    gbts_reply *expected = fixture_call(fixture.client, mixed_request(fixture.client), GBTS_ERROR_EVENT);
    gbts_reply *reply = fixture_call(client, mixed_request(client), GBTS_ERROR_EVENT);
    size_t cells = SAME_EVENTS * fixture.events[0].cells.count;
    ck_assert_uint_eq(gbts_reply_get(reply, GBTS_REPLY_SERVER), 1);
    expect_sent(cells, cells + 2);
    expect_same_results(reply, expected);
    gbts_reply_destroy(expected);
    gbts_client_destroy(client);
    relay_stop(older);
    relay_stop(newer);
}
END_TEST

START_TEST(a_failed_dense_event_is_named_and_saved_in_the_compact_form)
{
    struct test_daemon *daemon =
        test_daemon_start(fixture.geometry_path, DAEMON_ARGUMENTS("--failed-events", scratch("").text));
    struct relay *relay = relay_start(test_daemon_endpoint(daemon), count_cells, NULL);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    Gbts__Event event = compact_event();
    event.compact[1500] = UINT32_MAX;
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, GBTS_CLUSTER, &request));
    add_words(request, event);
    gbts_reply *reply = fixture_call(client, request, GBTS_ERROR_EVENT);
    expect_sent(event.n_compact, 0);
    ASSERT_CONTAINS(gbts_result_message(gbts_reply_event(reply, 0)), "cell 1500 (module ");
    gbts_reply_destroy(reply);
    gbts_client_destroy(client);
    relay_stop(relay);
    test_daemon_stop(daemon);

    glob_t saved;
    ck_assert(glob(scratch("failed-*.gbts").text, 0, NULL, &saved) == 0 && saved.gl_pathc == 1);
    struct failure failure;
    Gbts__EventFile *file = event_file_read(saved.gl_pathv[0], &failure);
    ASSERT_WORKS(file);
    ck_assert(file->events[0]->n_dense == 0 && file->events[0]->n_compact == event.n_compact);
    ck_assert(memcmp(file->events[0]->compact, event.compact, event.n_compact * sizeof *event.compact) == 0);
    gbts__event_file__free_unpacked(file, NULL);
    globfree(&saved);
}
END_TEST

static gbts_reply *cluster(gbts_client *client, enum gbts_cell_form form, const struct event_cells *cells)
{
    gbts_request *request;
    ASSERT_OK(gbts_request_create(client, GBTS_CLUSTER, &request));
    fixture_add_event(request, 0, form, cells);
    return fixture_call(client, request, GBTS_OK);
}

static bool have_same_positions(const gbts_reply *a, const gbts_reply *b)
{
    size_t count, other;
    const float *u = gbts_result_floats(gbts_reply_event(a, 0), GBTS_MEASUREMENT_U, &count);
    const float *others = gbts_result_floats(gbts_reply_event(b, 0), GBTS_MEASUREMENT_U, &other);
    ck_assert(count > 0 && count == other);
    return memcmp((const void *)u, others, count * sizeof *u) == 0;
}

START_TEST(charges_saturate_and_are_counted_but_exact_ones_stay_exact)
{
    static const char *const widths[] = {"1", "4", "10"};
    struct path geometry = scratch("chip.geometry"), events = scratch("chip");
    GBTSCTL(0, "geometry", "--builtin", "small", "--charge-bits", widths[_i], "--max-activation", "0.05", "-o",
            geometry.text);
    struct test_daemon *daemon = fixture_start_daemon(geometry.text, NULL);
    gbts_client *client = fixture_connect(test_daemon_endpoint(daemon));
    struct event_cells *cells = &fixture.events[0].cells;
    gbts_reply *compact = cluster(client, GBTS_COMPACT, cells), *exact = cluster(client, GBTS_EXACT, cells);

    double max_code = (1 << strtol(widths[_i], NULL, 10)) - 1;
    float scale = (float)(0.05 / max_code);
    size_t saturated = 0;
    for (size_t i = 0; i < cells->count; i++) {
        double code = fmax(round((double)cells->activation[i] / scale), 1);
        saturated += code > max_code;
        cells->activation[i] = (float)fmin(code, max_code) * scale;
    }
    gbts_reply *as_the_chip = cluster(client, GBTS_EXACT, cells);
    ck_assert(have_same_positions(compact, as_the_chip) && !have_same_positions(exact, as_the_chip));
    ck_assert(saturated > 0 && gbts_result_count(gbts_reply_event(exact, 0), GBTS_COUNT_SATURATED_CELLS) == 0);
    ck_assert_uint_eq(gbts_result_count(gbts_reply_event(compact, 0), GBTS_COUNT_SATURATED_CELLS), saturated);

    char note[64];
    snprintf(note, sizeof note, ": %zu of its cells saturate", saturated);
    const char *endpoint = test_daemon_endpoint(daemon), *event = fixture.event_paths[0];
    ASSERT_CONTAINS(GBTSCTL(0, "cluster", "--server", endpoint, "--compact", event).err, note);
    ASSERT_CONTAINS(GBTSCTL(0, "convert", "--geometry", geometry.text, "--compact", "-o", events.text, event).err,
                    note);
    gbts_reply_destroy(compact);
    gbts_reply_destroy(exact);
    gbts_reply_destroy(as_the_chip);
    gbts_client_destroy(client);
    test_daemon_stop(daemon);
}
END_TEST

START_TEST(a_width_that_cannot_be_had_is_refused)
{
    ASSERT_CONTAINS(GBTSCTL(1, "geometry", "--builtin", "small", "--charge-bits", "13", "--list").err,
                    "leaves 12 bits for the charge, and not 13");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--builtin", "small", "--charge-bits", "0", "--list").err, "--charge-bits");
    ASSERT_CONTAINS(GBTSCTL(2, "geometry", "--from", fixture.geometry_path, "--charge-bits", "4", "--list").err,
                    "the file decides the compact form");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dense");
    TCase *group = fixture_case(suite, "dense");
    tcase_add_test(group, each_daemon_gets_the_form_that_it_knows);
    tcase_add_test(group, a_dense_request_is_retried_on_an_older_daemon);
    tcase_add_test(group, a_failed_dense_event_is_named_and_saved_in_the_compact_form);
    tcase_add_loop_test(group, charges_saturate_and_are_counted_but_exact_ones_stay_exact, 0, 3);
    tcase_add_test(group, a_width_that_cannot_be_had_is_refused);
    return suite;
}
