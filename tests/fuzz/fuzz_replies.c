// A reply's two frames, through libgbts's parsing and checks, and then read as a caller would.
#include <stdlib.h>
#include <string.h>

#include "client/lib/client.h"
#include "proto/module_table.h"
#include "proto/protocol_version.h"
#include "proto/stored_file.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/samples.h"

// The bits of the input's first byte describe the request that the reply answers.
enum {
    CALL_BITS = 3, // a Call, less 1
    TRIPLETS = 4,
    COVARIANCE = 8,    // and residuals
    MEASUREMENTS = 16, // and their position errors
    CELLS = 32,
    POINTS = 64,
    TWO_EVENTS = 128,
    INPUTS = 3, // cells or points in each event
};

// A third part, of this size, makes it a request with chosen columns and any of the later options.
struct choice {
    column_set columns;
    uint64_t flags; // 1: all measurements, 2: vertices, 4: a further round
};

static void touch_text(const char *text)
{
    fuzz_touch(text, text ? strlen(text) : 0);
}

static void read_floats(const gbts_result *result, int first, int last, size_t start, size_t end)
{
    REQUIRE(start <= end);
    for (int column = first; column <= last && start < end; column++)
        fuzz_touch(gbts_result_floats(result, column, NULL) + start, (end - start) * sizeof(float));
}

// Here and below, only the counts and the columns' own values are trusted, as gbts.h allows.
static void read_seeds(const gbts_result *result, uint8_t mode)
{
    size_t seeds = gbts_result_count(result, GBTS_COUNT_SEEDS);
    const uint32_t *start = gbts_result_integers(result, GBTS_SEED_HIT_START, NULL);
    const uint32_t *source = gbts_result_integers(result, GBTS_HIT_SOURCE, NULL);
    bool asked = (mode & CALL_BITS) + 1 == GBTS__CALL__SEED;
    read_floats(result, GBTS_SEED_QUALITY, GBTS_SEED_CHI2, 0, seeds);
    if (asked && mode & COVARIANCE)
        read_floats(result, GBTS_SEED_COVARIANCE, GBTS_SEED_COVARIANCE, 0, seeds * GBTS_COVARIANCE_VALUES);
    for (size_t i = 0; i < seeds; i++) {
        REQUIRE(!(asked && mode & TRIPLETS) || start[i + 1] - start[i] == 3);
        read_floats(result, GBTS_HIT_X, GBTS_HIT_Z, start[i], start[i + 1]);
        if (asked && mode & COVARIANCE)
            read_floats(result, GBTS_HIT_PATH, GBTS_HIT_LENGTH_RESIDUAL, start[i], start[i + 1]);
    }
    size_t sources = mode & POINTS ? INPUTS : gbts_result_count(result, GBTS_COUNT_MEASUREMENTS);
    for (size_t i = 0; mode & (POINTS | MEASUREMENTS | CELLS) && i < gbts_result_count(result, GBTS_COUNT_HITS); i++)
        REQUIRE(source[i] < sources);
}

static void read_measurements(const gbts_result *result, uint8_t mode)
{
    size_t count = gbts_result_count(result, GBTS_COUNT_MEASUREMENTS), labels;
    read_floats(result, GBTS_MEASUREMENT_U, GBTS_MEASUREMENT_Z, 0, count);
    if (mode & MEASUREMENTS)
        read_floats(result, GBTS_MEASUREMENT_POSITION_VAR_U, GBTS_MEASUREMENT_POSITION_VAR_V, 0, count);
    fuzz_touch(gbts_result_modules(result, NULL), count * sizeof(uint64_t));
    fuzz_touch(gbts_result_integers(result, GBTS_MEASUREMENT_CELLS, NULL), count * sizeof(uint32_t));
    const uint32_t *start = gbts_result_integers(result, GBTS_MEASUREMENT_CELL_START, NULL);
    const uint32_t *cell = gbts_result_integers(result, GBTS_CELL_INDEX, NULL);
    for (size_t i = 0; mode & CELLS && i < count; i++)
        for (uint32_t j = start[i]; j < start[i + 1]; j++)
            REQUIRE(cell[j] < INPUTS);
    const uint32_t *label = gbts_result_integers(result, GBTS_CELL_LABEL, &labels);
    REQUIRE(labels == 0 || labels == INPUTS);
    for (size_t i = 0; i < labels; i++)
        REQUIRE(label[i] < count || label[i] == GBTS_NO_MEASUREMENT);
}

// Any column may be absent here, but one that is there must be as long as the counts say.
static void read_chosen(const gbts_result *result, uint8_t mode)
{
    size_t seeds = gbts_result_count(result, GBTS_COUNT_SEEDS), hits = gbts_result_count(result, GBTS_COUNT_HITS);
    size_t measurements = gbts_result_count(result, GBTS_COUNT_MEASUREMENTS), length;
    size_t vertices = gbts_result_count(result, GBTS_COUNT_VERTICES);
    gbts_result_integers(result, GBTS_CELL_INDEX, &length);
    const struct result_lengths lengths = {
        seeds,   seeds * GBTS_COVARIANCE_VALUES, seeds + 1, hits, measurements, measurements + 1, length, INPUTS,
        vertices};
#define LEND_float(constant) gbts_result_floats(result, constant, &length)
#define LEND_uint32_t(constant) gbts_result_integers(result, constant, &length)
#define LEND_uint64_t(constant) gbts_result_modules(result, &length)
#define CHECK_COLUMN(name, type, its_length, constant) REQUIRE(!LEND_##type(constant) || length == lengths.its_length);
    SEED_COLUMNS(CHECK_COLUMN)
    MEASUREMENT_COLUMNS(CHECK_COLUMN)
    VERTEX_COLUMNS(CHECK_COLUMN)
    read_floats(result, GBTS_VERTEX_Z, GBTS_VERTEX_SUM_PT2, 0, vertices);
    const uint32_t *vertex = gbts_result_integers(result, GBTS_SEED_VERTEX, NULL);
    for (size_t i = 0; vertex && i < seeds; i++)
        REQUIRE(vertex[i] < vertices || vertex[i] == GBTS_NO_VERTEX);
    const uint32_t *source = gbts_result_integers(result, GBTS_HIT_SOURCE, NULL);
    for (size_t i = 0; source && i < hits; i++)
        REQUIRE(source[i] < (mode & POINTS ? INPUTS : measurements));
}

static void read_reply(const gbts_reply *reply, uint8_t mode, bool is_chosen)
{
    REQUIRE((gbts_reply_code(reply) == GBTS_OK) == (strlen(gbts_reply_message(reply)) == 0));
    for (size_t i = 0; i < gbts_reply_event_count(reply); i++) {
        const gbts_result *result = gbts_reply_event(reply, i);
        REQUIRE(gbts_result_event_id(result) == i + 1);
        REQUIRE((gbts_result_code(result) == GBTS_OK) == (strlen(gbts_result_message(result)) == 0));
        REQUIRE(gbts_result_code(result) == GBTS_OK || gbts_reply_code(reply) != GBTS_OK);
        read_chosen(result, mode);
        if (is_chosen)
            continue;
        read_seeds(result, mode);
        read_measurements(result, mode);
    }
    const char *name;
    double number;
    for (size_t i = 0; (name = gbts_reply_stage(reply, i, &number)); i++)
        touch_text(name);
    for (size_t i = 0; (name = gbts_fact_name(reply, i)); i++) {
        touch_text(gbts_fact_text(reply, name));
        REQUIRE(gbts_fact_text(reply, name) || gbts_fact_number(reply, name, &number) == GBTS_OK);
    }
}

static int take_reply(const struct fuzz_input *input, const Gbts__ReplyHeader *header, struct frames *frames)
{
    uint8_t mode = input->mode;
    struct choice choice = {0};
    if (input->parts[2].len == sizeof choice)
        memcpy(&choice, input->parts[2].data, sizeof choice);
    struct event_record events[] = {{.id = 1, .inputs = INPUTS, .is_points = mode & POINTS},
                                    {.id = 2, .inputs = INPUTS, .is_points = mode & POINTS}};
    gbts_request request = {.call = (mode & CALL_BITS) + 1, .events = events, .event_count = mode & TWO_EVENTS ? 2 : 1};
    gbts__options__init(&request.options);
    request.options.triplets = (mode & TRIPLETS) != 0;
    request.options.with_covariance = request.options.with_residuals = (mode & COVARIANCE) != 0;
    request.options.with_measurements = request.options.with_position_errors = (mode & MEASUREMENTS) != 0;
    request.options.with_cells = (mode & CELLS) != 0;
    request.options.with_all_measurements = (choice.flags & 1) != 0;
    request.options.with_vertices = (choice.flags & 2) != 0;
    request.options.near_vertices = (choice.flags & 4) != 0;
    request.seed_columns = choice.columns & ALL_SEED_COLUMNS;
    request.measurement_columns = choice.columns & ALL_MEASUREMENT_COLUMNS;
    bool is_work = request.call == GBTS__CALL__SEED || request.call == GBTS__CALL__CLUSTER;
    gbts_reply *reply = reply_create(request.call, is_work ? &request : NULL, NULL);
    REQUIRE(reply);
    reply_take_frames(reply, header, frames);
    int code = reply_open(reply);
    read_reply(reply, mode, choice.columns != 0);
    gbts_reply_destroy(reply);
    return code;
}

// The module table that a hello brings decides how cells are packed.
static void pack_cells(gbts_client *client)
{
    size_t count;
    const uint64_t *ids = gbts_module_ids(client, &count);
    gbts_request *request;
    REQUIRE(gbts_request_create(client, GBTS_SEED, &request) == GBTS_OK);
    for (size_t i = 0; i < count; i++) {
        double channels0, channels1;
        REQUIRE(gbts_module_get(client, ids[i], GBTS_MODULE_CHANNELS0, &channels0) == GBTS_OK);
        REQUIRE(gbts_module_get(client, ids[i], GBTS_MODULE_CHANNELS1, &channels1) == GBTS_OK);
        gbts_request_add_cells(request, i, GBTS_COMPACT, 1, &ids[i], &(uint32_t){(uint32_t)channels0 - 1},
                               &(uint32_t){(uint32_t)channels1 - 1}, &(float){0.5F});
    }
    gbts_request_destroy(request);
}

static void take_hello(const Gbts__ReplyHeader *header, zmq_msg_t *body)
{
    gbts_client client = {0};
    struct server server = {.endpoint = "the server"};
    struct link link = {0};
    hello_take(&client.farm.hellos, &server, &link, header, body);
    client.connected = client.farm.hellos.table != NULL;
    if (client.connected)
        pack_cells(&client);
    unpack_free(client.farm.hellos.first);
}

// A changed module table would otherwise end at its fingerprint.
static ProtobufCBinaryData with_fitting_fingerprint(ProtobufCBinaryData bytes)
{
    Gbts__ReplyBody *body = gbts__reply_body__unpack(NULL, bytes.len, bytes.data);
    struct failure failure;
    bool has_table = body && body->hello && module_table_check(body->hello->module_table, &failure);
    if (has_table)
        body->hello->fingerprint = module_table_fingerprint(body->hello->module_table);
    ProtobufCBinaryData fitting = has_table ? fuzz_pack(&body->base) : fuzz_copy(bytes.data, bytes.len);
    unpack_free(body);
    return fitting;
}

static int receive(const struct fuzz_input *input)
{
    bool is_hello = (input->mode & CALL_BITS) + 1 == GBTS__CALL__HELLO;
    ProtobufCBinaryData body = input->parts[1];
    body = is_hello && !(input->mode & TRIPLETS) ? with_fitting_fingerprint(body) : fuzz_copy(body.data, body.len);
    struct frames frames = {.count = 2};
    REQUIRE(zmq_msg_init_data(&frames.header, input->parts[0].data, input->parts[0].len, NULL, NULL) == 0);
    REQUIRE(zmq_msg_init_data(&frames.body, body.data, body.len, NULL, NULL) == 0);
    int code;
    Gbts__ReplyHeader *header = unpack_frame(&gbts__reply_header__descriptor, &frames.header, 0, &code);
    if (header && is_hello)
        take_hello(header, &frames.body);
    if (header)
        code = take_reply(input, header, &frames);
    unpack_free(header);
    frames_close(&frames);
    free(body.data);
    return code;
}

void fuzz_run(const struct fuzz_input *input)
{
    receive(input);
}

static void seed_with_choice(Gbts__Call call, uint8_t asked, struct choice choice, const Gbts__ReplyBody *body)
{
    Gbts__Versions versions = GBTS__VERSIONS__INIT;
    Gbts__Timing timing = GBTS__TIMING__INIT;
    versions.geometry = timing.compute_us = 5;
    Gbts__ReplyHeader header = GBTS__REPLY_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.request_id = 1;
    header.code = GBTS__CODE__OK;
    header.versions = &versions;
    header.timing = &timing;
    struct fuzz_input input = {(call - 1) | asked,
                               {fuzz_pack(&header.base), fuzz_pack(&body->base), fuzz_copy(&choice, sizeof choice)}};
    REQUIRE(receive(&input) == (asked & TWO_EVENTS ? GBTS_ERROR_EVENT : GBTS_OK));
    fuzz_seed(input);
}

static void seed_reply(Gbts__Call call, uint8_t asked, const Gbts__ReplyBody *body)
{
    seed_with_choice(call, asked, (struct choice){0}, body);
}

static void seed_inquiries(void)
{
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(geometry);
    Gbts__Hello hello = GBTS__HELLO__INIT;
    hello.backend = "cpu";
    hello.features = "trial residuals position_errors";
    hello.max_frame_bytes = hello.max_events = hello.credit_window = 4096;
    Gbts__ServerStatus status = GBTS__SERVER_STATUS__INIT;
    status.uptime_seconds = 1;
    Gbts__ReplyBody body = GBTS__REPLY_BODY__INIT;
    body.hello = &hello;
    body.status = &status;
    seed_reply(GBTS__CALL__STATUS, 0, &body);
    drop_edge_tables(geometry->modules);
    hello.module_table = geometry->modules;
    seed_reply(GBTS__CALL__HELLO, 0, &body);
    geometry_free(geometry);
}

static float numbers[GBTS_COVARIANCE_VALUES];
static uint32_t indices[] = {0, 1, 2, 3};

#define SET(column, values, length) (message.column = (values), message.n_##column = (length))

static Gbts__Seeds one_seed(void)
{
    static uint32_t start[] = {0, INPUTS};
    Gbts__Seeds message = GBTS__SEEDS__INIT;
    SET(quality, numbers, 1), SET(q_over_pt, numbers, 1), SET(phi, numbers, 1), SET(eta, numbers, 1);
    SET(z0, numbers, 1), SET(d0, numbers, 1), SET(chi2, numbers, 1), SET(covariance, numbers, GBTS_COVARIANCE_VALUES);
    SET(hit_x, numbers, INPUTS), SET(hit_y, numbers, INPUTS), SET(hit_z, numbers, INPUTS);
    SET(hit_start, start, 2), SET(hit_source, indices, INPUTS);
    SET(hit_layer, indices, INPUTS), SET(hit_path, numbers, INPUTS), SET(hit_scattering, numbers, INPUTS);
    SET(hit_residual_across, numbers, INPUTS), SET(hit_residual_along, numbers, INPUTS);
    SET(hit_variance_across, numbers, INPUTS), SET(hit_variance_along, numbers, INPUTS);
    SET(hit_length_residual, numbers, INPUTS);
    return message;
}

static Gbts__Measurements a_measurement_a_cell(void)
{
    static uint64_t modules[INPUTS];
    Gbts__Measurements message = GBTS__MEASUREMENTS__INIT;
    SET(module, modules, INPUTS), SET(cells, indices + 1, INPUTS), SET(width, numbers, INPUTS);
    SET(u, numbers, INPUTS), SET(v, numbers, INPUTS), SET(var_u, numbers, INPUTS), SET(var_v, numbers, INPUTS);
    SET(x, numbers, INPUTS), SET(y, numbers, INPUTS), SET(z, numbers, INPUTS);
    SET(cell_start, indices, INPUTS + 1), SET(cell_index, indices, INPUTS), SET(cell_label, indices, INPUTS);
    SET(position_var_u, numbers, INPUTS), SET(position_var_v, numbers, INPUTS);
    return message;
}

static void seed_chosen(Gbts__EventResult result)
{
    Gbts__Seeds seeds = GBTS__SEEDS__INIT;
    seeds.vertex = seeds.round = seeds.hit_source = indices;
    seeds.n_vertex = seeds.n_round = seeds.count = 1;
    seeds.n_hit_source = seeds.hit_count = INPUTS;
    Gbts__Measurements measurements = GBTS__MEASUREMENTS__INIT;
    measurements.cell_start = indices;
    measurements.n_cell_start = (measurements.count = INPUTS) + 1;
    Gbts__Vertices message = GBTS__VERTICES__INIT;
    SET(z, numbers, 1), SET(sigma_z, numbers, 1), SET(seeds, indices, 1), SET(sum_pt2, numbers, 1);
    result.seeds = &seeds, result.measurements = &measurements, result.vertices = &message;
    Gbts__ReplyBody body = GBTS__REPLY_BODY__INIT;
    body.n_results = 1, body.results = (Gbts__EventResult *[]){&result};
    const struct choice choice = {COLUMN(vertex) | COLUMN(round) | COLUMN(hit_source) | COLUMN(cell_start), 7};
    seed_with_choice(GBTS__CALL__SEED, 0, choice, &body);
}

void fuzz_prepare(void)
{
    seed_inquiries();
    Gbts__Counts counts = GBTS__COUNTS__INIT;
    counts.cells = counts.clusters = INPUTS;
    Gbts__Seeds seeds = one_seed();
    Gbts__Measurements measurements = a_measurement_a_cell();
    Gbts__EventResult good = GBTS__EVENT_RESULT__INIT, bad = GBTS__EVENT_RESULT__INIT;
    good.event_id = 1, good.code = GBTS__CODE__OK, good.counts = &counts, good.measurements = &measurements;
    bad.event_id = 2, bad.code = GBTS__CODE__BAD_EVENT, bad.message = "a bad cell";
    seed_chosen(good);
    Gbts__StageTime stage = {PROTOBUF_C_MESSAGE_INIT(&gbts__stage_time__descriptor), "a stage", 1};
    Gbts__ReplyBody message = GBTS__REPLY_BODY__INIT;
    SET(results, ((Gbts__EventResult *[]){&good, &bad}), 1), SET(stages, (Gbts__StageTime *[]){&stage}, 1);
    seed_reply(GBTS__CALL__CLUSTER, CELLS | MEASUREMENTS, &message);
    measurements.n_cell_label = measurements.n_position_var_u = measurements.n_position_var_v = 0;
    good.seeds = &seeds;
    seed_reply(GBTS__CALL__SEED, CELLS | COVARIANCE | TRIPLETS, &message);
    good.measurements = NULL;
    seed_reply(GBTS__CALL__SEED, POINTS | COVARIANCE, &message);
    seeds.n_hit_source = seeds.n_covariance = seeds.n_hit_layer = seeds.n_hit_path = seeds.n_hit_scattering = 0;
    seeds.n_hit_residual_across = seeds.n_hit_residual_along = seeds.n_hit_length_residual = 0;
    seeds.n_hit_variance_across = seeds.n_hit_variance_along = 0;
    message.n_results = 2;
    seed_reply(GBTS__CALL__SEED, TWO_EVENTS, &message);
}
