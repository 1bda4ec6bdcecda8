// A request's two frames, through the daemon's parsing, the CPU engine and the packing of the reply's body.
#include <stdlib.h>
#include <string.h>

#include "proto/dense.h"
#include "proto/protocol_version.h"
#include "server/transport/request_body.h"
#include "server/transport/request_header.h"
#include "server/transport/results.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/small_engine.h"

enum {
    MAX_EVENTS = 8,
    HITS = 4,
    SETTINGS_VERSION = 1,
    EXTRA_FRAME = 0x80, // a bit of the input's first byte
};

static const struct service_terms terms = {.max_frame_bytes = 4096, .max_events = MAX_EVENTS};
static struct engine_slot *slot;
static struct loaded_detector *detector;

// Every event must come back, in its place, with a result or a cause. Gives the number of seeds.
static size_t check_answer(const struct request *request, const uint64_t *event_ids)
{
    const struct reply_body *packed = request->outcome.body;
    Gbts__ReplyBody *body = gbts__reply_body__unpack(NULL, packed->size, packed->bytes);
    REQUIRE(body && body->n_results == request->event_count);
    size_t seeds = 0;
    for (size_t i = 0; i < body->n_results; i++) {
        const Gbts__EventResult *result = body->results[i];
        REQUIRE(result->event_id == event_ids[i]);
        REQUIRE(result->code == GBTS__CODE__OK ? result->counts != NULL : strlen(result->message) > 0);
        seeds += result->seeds ? result->seeds->n_quality : 0;
    }
    gbts__reply_body__free_unpacked(body, NULL);
    return seeds;
}

static size_t compute(struct request *request)
{
    struct engine_event events[MAX_EVENTS];
    uint64_t event_ids[MAX_EVENTS];
    struct engine_result results[MAX_EVENTS];
    struct engine_timing timing = {0};
    struct engine_error error;
    engine_slot_reset(slot);
    if (request_unpack_body(request, slot, events, event_ids) != UNPACKED)
        return 0;
    REQUIRE(request->event_count == 0 || engine_run(slot, events, request->event_count, results, &timing, &error));
    results_pack(request, event_ids, results, request->event_count);
    REQUIRE(request->outcome.code == GBTS__CODE__OK);
    return check_answer(request, event_ids);
}

static size_t serve(const struct fuzz_input *input)
{
    struct request *request = request_create(NULL, detector, SETTINGS_VERSION);
    REQUIRE(request);
    request->body = (struct borrowed_bytes){.data = input->parts[1].data, .size = input->parts[1].len};
    bool readable = request_read_header(request, input->parts[0].data, input->parts[0].len,
                                        input->mode & EXTRA_FRAME ? 3 : 2, &terms);
    REQUIRE(readable || (request->outcome.code > GBTS__CODE__OK && strlen(request->outcome.message) > 0));
    size_t seeds = readable && !request_is_inquiry(request) ? compute(request) : 0;
    request_free(request);
    return seeds;
}

void fuzz_run(const struct fuzz_input *input)
{
    serve(input);
}

static void seed_request(Gbts__Call call, Gbts__Options *options, Gbts__Event **events, size_t count)
{
    Gbts__Versions insist = GBTS__VERSIONS__INIT;
    insist.settings = SETTINGS_VERSION;
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.protocol_version = PROTOCOL_VERSION;
    header.call = call;
    header.fingerprint = detector->fingerprint;
    header.event_count = count;
    header.options = options;
    header.insist = &insist;
    header.with_stage_times = options != NULL;
    Gbts__RequestBody body = GBTS__REQUEST_BODY__INIT;
    body.n_events = count;
    body.events = events;
    struct fuzz_input input = {.parts = {fuzz_pack(&header.base), fuzz_pack(&body.base)}};
    REQUIRE(call != GBTS__CALL__SEED || serve(&input) > 0);
    fuzz_seed(input);
}

static void seed_calls(Gbts__Event **events, size_t count)
{
    Gbts__Region region = {PROTOBUF_C_MESSAGE_INIT(&gbts__region__descriptor), -1, 1, -1, 1, -50, 50};
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.with_cells = options.with_covariance = true;
    seed_request(GBTS__CALL__SEED, NULL, events, count);
    seed_request(GBTS__CALL__CLUSTER, &options, events, count);
    options.triplets = true;
    options.min_hits = 3;
    options.min_pt = 500;
    options.beam_x = options.beam_y = 0.01F;
    options.n_regions = 1;
    options.regions = (Gbts__Region *[]){&region};
    seed_request(GBTS__CALL__SEED, &options, events, count);
    Gbts__Calibration trial = GBTS__CALIBRATION__INIT;
    float values[] = {0.05F, 0.04F, 0, 0.02F, 0.01F}; // a value for each layer of the sample
#define SET_COLUMN(name, ...) trial.name = values, trial.n_##name = sizeof values / sizeof *values;
    CALIBRATION_COLUMNS(SET_COLUMN)
    trial.beam = &(Gbts__Beam){PROTOBUF_C_MESSAGE_INIT(&gbts__beam__descriptor), 0.01F, -0.01F};
    options.trial = &trial;
    options.with_residuals = options.with_position_errors = true;
    seed_request(GBTS__CALL__SEED, &options, events, count);
    options.with_all_measurements = options.with_vertices = true;
    options.max_d0 = 30;
    options.seed_columns = "quality,hit_source vertex,round";
    options.measurement_columns = "u,cell_index";
    seed_request(GBTS__CALL__SEED, &options, events, count);
    options.with_all_measurements = false;
    options.near_vertices = 1;
    seed_request(GBTS__CALL__SEED, &options, events, count);
}

#define SET(event, column, values) ((event).column = (values), (event).n_##column = sizeof(values) / sizeof *(values))

// Two tracks close together in each form, so that mutations make seeds that compete for hits.
static void seed_events(void)
{
    const Gbts__ModuleTable *table = detector->geometry->modules;
    uint64_t modules[HITS], point_modules[2 * HITS];
    uint32_t lengths[HITS], channel0[2 * HITS], channel1[2 * HITS], words[2 * HITS];
    float activation[2 * HITS], x[2 * HITS], y[2 * HITS], z[2 * HITS], width[2 * HITS];
    for (uint32_t i = 0; i < 2 * HITS; i++) {
        uint32_t layer = i / 2, rise = (layer + 1) * (10 + 2 * (i % 2));
        modules[layer] = point_modules[i] = table->id[layer];
        lengths[layer] = 2;
        struct cell cell = {channel0[i] = 160, channel1[i] = 800 + rise, activation[i] = 0.125F};
        struct compact_format format = compact_format_of(table->designs[table->design[layer]]);
        REQUIRE(compact_encode(&format, cell, &words[i]) == CELL_FITS);
        x[i] = 30.5F + 30 * (float)layer, y[i] = 0, z[i] = 0.05F * (float)rise, width[i] = 0.05F;
    }
    Gbts__Event exact = GBTS__EVENT__INIT, points = GBTS__EVENT__INIT;
    SET(exact, run_module, modules), SET(exact, run_length, lengths);
    Gbts__Event compact = exact;
    SET(compact, compact, words);
    SET(exact, channel0, channel0), SET(exact, channel1, channel1), SET(exact, activation, activation);
    SET(points, point_module, point_modules), SET(points, point_width, width);
    SET(points, point_x, x), SET(points, point_y, y), SET(points, point_z, z);
    exact.event_id = 1, compact.event_id = 2, points.event_id = 3;
    Gbts__Event dense = compact, *events[] = {&exact, &compact, &points, &dense};
    REQUIRE((dense.dense = malloc(dense_most_bytes(2 * HITS))));
    dense.n_dense = dense_encode(table, &compact, (uint8_t *)dense.dense) / sizeof *dense.dense;
    dense.n_compact = 0;
    for (size_t i = 0; i < 4; i++)
        seed_calls(events + i, 1);
    seed_calls(events, 3);
    free(dense.dense);
}

void fuzz_prepare(void)
{
    struct engine *engine = small_engine();
    struct failure failure;
    slot = engine_get_slot(engine, 0);
    detector = detector_files_load(engine, SAMPLE_GEOMETRY, SAMPLE_CONDITIONS, &failure);
    REQUIRE(detector);
    seed_events();
    seed_request(GBTS__CALL__HELLO, NULL, NULL, 0);
}
