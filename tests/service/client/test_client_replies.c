// A reply that was spoilt on its way is a named error, never a result, and the client goes on.
#include "tests/service/client/fixture.h"
#include "tests/service/client/relay.h"

enum damage {
    NO_RESULT,
    OTHER_EVENT,
    NO_STATUS,
    OTHER_CELL_COUNT,
    SHORT_SEED_COLUMN,
    SHORT_HIT_COLUMN,
    SHORT_COVARIANCE,
    SHORT_MEASUREMENT_COLUMN,
    BAD_HIT_START,
    BAD_HIT_SOURCE,
    BAD_CELL_START,
    BAD_CELL_INDEX,
    CUT_BODY,
    NO_BODY,
    NO_REQUEST_ID,
    DAMAGES
};

static enum damage damage;

static void spoil_result(Gbts__EventResult *result)
{
    result->event_id += damage == OTHER_EVENT;
    result->code = damage == NO_STATUS ? GBTS__CODE__CODE_UNSET : result->code;
    result->counts->cells -= damage == OTHER_CELL_COUNT;
    result->seeds->n_phi -= damage == SHORT_SEED_COLUMN;
    result->seeds->n_hit_z -= damage == SHORT_HIT_COLUMN;
    result->seeds->n_covariance -= damage == SHORT_COVARIANCE;
    result->measurements->n_var_v -= damage == SHORT_MEASUREMENT_COLUMN;
    if (damage == BAD_HIT_START)
        result->seeds->hit_start[1] = UINT32_MAX;
    if (damage == BAD_HIT_SOURCE)
        result->seeds->hit_source[0] = (uint32_t)result->measurements->n_module;
    if (damage == BAD_CELL_START)
        result->measurements->cell_start[1] = UINT32_MAX;
    if (damage == BAD_CELL_INDEX)
        result->measurements->cell_index[0] = result->counts->cells;
}

static enum relay_action spoil_first(struct exchange *exchange)
{
    if (exchange->number > 0)
        return RELAY_PASS;
    spoil_result(exchange->body->results[0]);
    exchange->body->n_results -= damage == NO_RESULT;
    if (damage == NO_REQUEST_ID)
        exchange->header->request_id = 0;
    return damage == CUT_BODY ? RELAY_CUT_BODY : damage == NO_BODY ? RELAY_NO_BODY : RELAY_PASS;
}

static gbts_request *full_request(gbts_client *client)
{
    gbts_request *request = fixture_request(client, GBTS_SEED, 0);
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_COVARIANCE, 1));
    ASSERT_OK(gbts_request_set(request, GBTS_OPTION_CELLS, 1));
    return request;
}

// The first call through the hook ends with this code, and the next succeeds.
static void assert_first_call_ends(relay_hook *hook, int code)
{
    struct relay *relay = relay_start(fixture.endpoint, hook, NULL);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    gbts_reply *reply = fixture_call(client, full_request(client), code);
    ck_assert_int_eq(gbts_result_code(gbts_reply_event(reply, 0)), code);
    ck_assert_ptr_null(gbts_result_floats(gbts_reply_event(reply, 0), GBTS_HIT_X, NULL));
    gbts_reply_destroy(reply);
    gbts_reply_destroy(fixture_call(client, full_request(client), GBTS_OK));
    gbts_client_destroy(client);
    relay_stop(relay);
}

START_TEST(a_spoilt_reply_is_not_used)
{
    damage = _i;
    assert_first_call_ends(spoil_first, GBTS_ERROR_BAD_REPLY);
}
END_TEST

static enum relay_action use_a_future_code(struct exchange *exchange)
{
    if (exchange->number == 0)
        exchange->header->code = 1000;
    return RELAY_PASS;
}

START_TEST(an_unknown_code_is_an_error)
{
    assert_first_call_ends(use_a_future_code, GBTS_ERROR_SERVER);
}
END_TEST

static enum relay_action repeat(struct exchange *exchange)
{
    (void)exchange;
    return RELAY_TWICE;
}

START_TEST(a_repeated_reply_is_delivered_once)
{
    struct relay *relay = relay_start(fixture.endpoint, repeat, repeat);
    gbts_client *client = fixture_connect(relay_endpoint(relay));
    gbts_request *request = full_request(client);
    ASSERT_OK(gbts_submit(client, request, PATIENT_MS, NULL));
    // Its reply comes after both copies of the first.
    gbts_reply_destroy(fixture_call(client, request, GBTS_OK));
    gbts_reply_destroy(fixture_collect(client));
    gbts_reply *reply;
    ck_assert_int_eq(gbts_collect(client, 0, &reply), GBTS_ERROR_NOT_READY);
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

static enum relay_action spoil_hello(struct exchange *exchange)
{
    Gbts__Hello *hello = exchange->body->hello;
    hello->fingerprint += damage == 0;
    hello->module_table->n_layer -= damage == 1;
    if (damage == 2)
        hello->credit_window = 0;
    return RELAY_PASS;
}

START_TEST(a_spoilt_hello_connects_nobody)
{
    damage = _i;
    struct relay *relay = relay_start(fixture.endpoint, NULL, spoil_hello);
    gbts_client *client = fixture_new_client(relay_endpoint(relay));
    char message[GBTS_MESSAGE_BYTES];
    ck_assert_int_eq(gbts_connect(client, PATIENT_MS, message, sizeof message), GBTS_ERROR_BAD_REPLY);
    ASSERT_CONTAINS(message, relay_endpoint(relay));
    gbts_client_destroy(client);
    relay_stop(relay);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("client replies");
    TCase *group = fixture_case(suite, "replies");
    tcase_add_loop_test(group, a_spoilt_reply_is_not_used, 0, DAMAGES);
    tcase_add_test(group, an_unknown_code_is_an_error);
    tcase_add_test(group, a_repeated_reply_is_delivered_once);
    tcase_add_loop_test(group, a_spoilt_hello_connects_nobody, 0, 3);
    return suite;
}
