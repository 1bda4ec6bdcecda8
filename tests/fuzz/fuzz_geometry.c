// The geometry and conditions files and the JSON tables, on into the engine with a small event.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/toolkit/detector/tables_json.h"
#include "proto/module_table.h"
#include "server/config/detector_files.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/small_engine.h"
#include "tests/support/feed.h"
#include "tests/support/snapshot.h"

enum mode {
    PAYLOADS, // of a geometry and of conditions, which get a checksum and a fingerprint that fit
    FILES,
    TABLES,
    MODES,
    MAX_LIT_MODULES = 16,
};

static struct engine *engine;
static struct event_cells track;
static struct failure failure;

// The track, wherever the module has its channels, the module's first and last cell, and a piece to join to the first.
static void light_module(const Gbts__ModuleTable *table, size_t module, struct event_cells *cells)
{
    const Gbts__ModuleDesign *design = table->designs[table->design[module]];
    uint32_t last0 = design->axis0->channels - 1, last1 = design->axis1->channels - 1;
    uint64_t id = table->id[module];
    REQUIRE(event_cells_append(cells, id, 0, 0, 1) && event_cells_append(cells, id, last0, last1, 1));
    REQUIRE(last1 < 2 || event_cells_append(cells, id, 0, 2, 1));
    for (size_t i = 0; i < track.count; i++)
        if (track.module[i] == id && track.channel0[i] <= last0 && track.channel1[i] <= last1)
            REQUIRE(event_cells_append(cells, id, track.channel0[i], track.channel1[i], track.activation[i]));
}

static uint32_t count_seeds(const struct engine_detector *detector, const Gbts__Geometry *geometry)
{
    struct event_cells cells = {0};
    for (size_t i = 0; i < geometry->modules->n_id && i < MAX_LIT_MODULES; i++)
        light_module(geometry->modules, i, &cells);
    struct engine_options options = {.min_hits = 3,
                                     .with_covariance = true,
                                     .with_measurements = true,
                                     .with_residuals = true,
                                     .with_position_errors = true};
    struct engine_event event = {.detector = detector, .options = &options};
    struct engine_slot *slot = engine_get_slot(engine, 0);
    struct engine_result result;
    struct engine_error error;
    engine_slot_reset(slot);
    REQUIRE(feed_cells(slot, &cells, NULL, &event) && engine_run(slot, &event, 1, &result, NULL, &error));
    REQUIRE(result.status == ENGINE_OK || strlen(result.message) > 0);
    free(snapshot_take(&result));
    event_cells_free(&cells);
    return result.seeds.count;
}

static uint32_t serve(const char *geometry_path, const char *conditions_path)
{
    struct loaded_detector *loaded = detector_files_load(engine, geometry_path, conditions_path, &failure);
    uint32_t seeds = fuzz_explained(loaded, &failure) ? count_seeds(loaded->detector, loaded->geometry) : 0;
    loaded_detector_release(loaded);
    return seeds;
}

// Of a field that stands twice, protobuf takes the last.
static char *write_conditions(ProtobufCBinaryData payload, const Gbts__Geometry *geometry)
{
    Gbts__Conditions tail = GBTS__CONDITIONS__INIT;
    tail.fingerprint = module_table_fingerprint(geometry->modules);
    ProtobufCBinaryData whole = {payload.len + gbts__conditions__get_packed_size(&tail), NULL};
    whole.data = malloc(whole.len);
    REQUIRE(whole.data);
    memcpy(whole.data, payload.data, payload.len);
    gbts__conditions__pack(&tail, whole.data + payload.len);
    char *path = fuzz_write_stored("conditions", GBTS__STORED_FILE__KIND__CONDITIONS, whole);
    free(whole.data);
    return path;
}

static void serve_payloads(const struct fuzz_input *input)
{
    char *path = fuzz_write_stored("geometry", GBTS__STORED_FILE__KIND__GEOMETRY, input->parts[0]);
    Gbts__Geometry *geometry = geometry_read(path, NULL, &failure);
    if (fuzz_explained(geometry, &failure))
        serve(path, input->parts[1].len > 0 ? write_conditions(input->parts[1], geometry) : NULL);
    geometry_free(geometry);
}

static void serve_tables(ProtobufCBinaryData json)
{
    Gbts__Geometry *geometry = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    REQUIRE(geometry);
    struct derivation settings = derivation_defaults();
    size_t missing;
    if (fuzz_explained(tables_load(fuzz_write("tables", json), &settings, geometry, &missing, &failure), &failure) &&
        fuzz_explained(geometry_write(fuzz_path("geometry"), geometry, NULL, &failure), &failure))
        serve(fuzz_path("geometry"), NULL);
    geometry_free(geometry);
}

void fuzz_run(const struct fuzz_input *input)
{
    if (input->mode % MODES == PAYLOADS)
        serve_payloads(input);
    else if (input->mode % MODES == FILES)
        serve(fuzz_write("geometry", input->parts[0]), fuzz_write("conditions", input->parts[1]));
    else
        serve_tables(input->parts[0]);
}

void fuzz_prepare(void)
{
    engine = small_engine();
    Gbts__Geometry *geometry = geometry_read(SAMPLE_GEOMETRY, NULL, &failure);
    Gbts__Conditions *conditions = conditions_read(SAMPLE_CONDITIONS, NULL, &failure);
    REQUIRE(geometry && conditions && event_read(SAMPLE_CELLS, &track, &failure));
    REQUIRE(serve(SAMPLE_GEOMETRY, SAMPLE_CONDITIONS) > 0);
    fuzz_seed((struct fuzz_input){FILES, {fuzz_read(SAMPLE_GEOMETRY), fuzz_read(SAMPLE_CONDITIONS)}});
    fuzz_seed((struct fuzz_input){TABLES, {fuzz_read("tests/data/format-1.tables.json")}});
    fuzz_seed((struct fuzz_input){PAYLOADS, {fuzz_pack(&geometry->base)}});
    drop_edge_tables(geometry->modules);
    fuzz_seed((struct fuzz_input){PAYLOADS, {fuzz_pack(&geometry->base), fuzz_pack(&conditions->base)}});
    REQUIRE(conditions->n_module > 0);
    conditions->threshold[0] = INFINITY;
    fuzz_seed((struct fuzz_input){PAYLOADS, {fuzz_pack(&geometry->base), fuzz_pack(&conditions->base)}});
    conditions_free(conditions);
    conditions = conditions_read(SAMPLE_CALIBRATION, NULL, &failure);
    REQUIRE(conditions);
    fuzz_seed((struct fuzz_input){PAYLOADS, {fuzz_pack(&geometry->base), fuzz_pack(&conditions->base)}});
    geometry->field = 0;
    fuzz_seed((struct fuzz_input){PAYLOADS, {fuzz_pack(&geometry->base), fuzz_pack(&conditions->base)}});
    conditions_free(conditions);
    geometry_free(geometry);
    geometry = geometry_read(SAMPLE_MAPPED_GEOMETRY, NULL, &failure);
    REQUIRE(geometry && serve(SAMPLE_MAPPED_GEOMETRY, NULL) > 0);
    drop_edge_tables(geometry->modules);
    fuzz_seed((struct fuzz_input){PAYLOADS, {fuzz_pack(&geometry->base)}});
    geometry_free(geometry);
}
