// The small files of an operator: settings, keys, and events that were saved, converted or given as space points.
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "client/toolkit/files/event_reader.h"
#include "client/toolkit/files/event_store.h"
#include "proto/event_file.h"
#include "proto/keys.h"
#include "proto/stored_file.h"
#include "server/config/settings.h"
#include "tests/fuzz/harness.h"

enum mode {
    SETTINGS,
    KEYS,
    EVENTS,
    EVENT_PAYLOAD, // it gets a checksum that fits
    ANY_EVENT,     // as an EVENT argument
    ANY_GZIPPED,
    ANY_PAYLOAD,
    MODES,
};

static struct failure failure;
static Gbts__Geometry *geometry;
static struct module_lookup modules;

static bool read_settings(const char *path)
{
    struct settings settings;
    REQUIRE(settings_init(&settings, &failure));
    bool read = fuzz_explained(settings_read_file(&settings, path, &failure), &failure);
    settings_free(&settings);
    return read;
}

static bool read_keys(const char *path)
{
    struct key_pair pair;
    struct key key;
    struct key_list list;
    bool is_secret = fuzz_explained(key_read_secret(path, &pair, &failure), &failure);
    bool is_public = fuzz_explained(key_read_public(path, &key, &failure), &failure);
    bool is_list = fuzz_explained(key_list_read(path, &list, &failure), &failure);
    REQUIRE(!is_secret || !is_list);
    REQUIRE(!is_public || (is_list && key_list_has(&list, key.bytes)));
    for (size_t i = 0; i < list.count; i++)
        REQUIRE(key_list_has(&list, list.keys[i].bytes));
    key_list_free(&list);
    return is_secret || is_list;
}

static bool read_events(const char *path)
{
    Gbts__EventFile *file = event_file_read(path, &failure);
    if (!fuzz_explained(file, &failure))
        return false;
    REQUIRE(file->n_events > 0);
    free(fuzz_pack(&file->base).data);
    event_file_free(file);
    return true;
}

// What is loaded can be converted, and loads again as the same.
static void check_conversion(const struct event_data *data)
{
    struct event_data again;
    REQUIRE(event_store_write(fuzz_path("again"), data, NULL, 0, &failure));
    REQUIRE(event_load(fuzz_path("again"), NULL, &again, &failure));
    size_t cells = data->cells.count, points = data->points.count;
    REQUIRE(!again.saved && again.cells.count == cells && again.points.count == points);
    REQUIRE(!cells || memcmp(again.cells.module, data->cells.module, cells * sizeof *again.cells.module) == 0);
    for (size_t i = 0; i < points; i++)
        REQUIRE(again.points.items[i].id == data->points.items[i].id);
    event_data_free(&again);
}

static bool load_event(const char *path)
{
    struct event_data data;
    if (!fuzz_explained(event_load(path, &modules, &data, &failure), &failure))
        return false;
    fuzz_explained(event_cells_encode(&data.cells, &modules, NULL, &failure), &failure);
    fuzz_explained(event_points_check(&data.points, &modules, &failure), &failure);
    if (!data.saved)
        check_conversion(&data);
    event_data_free(&data);
    return true;
}

static const char *write_gzipped(ProtobufCBinaryData bytes)
{
    gzFile file = gzopen(fuzz_path("file"), "wb1");
    REQUIRE(file && gzwrite(file, bytes.data, bytes.len) == (int)bytes.len && gzclose(file) == Z_OK);
    return fuzz_path("file");
}

static bool read_file(const struct fuzz_input *input)
{
    static bool (*const readers[MODES])(const char *) = {read_settings, read_keys,  read_events, read_events,
                                                         load_event,    load_event, load_event};
    enum mode mode = input->mode % MODES;
    if (mode == EVENT_PAYLOAD || mode == ANY_PAYLOAD)
        return readers[mode](fuzz_write_stored("file", GBTS__STORED_FILE__KIND__EVENTS, input->parts[0]));
    return readers[mode](mode == ANY_GZIPPED ? write_gzipped(input->parts[0]) : fuzz_write("file", input->parts[0]));
}

void fuzz_run(const struct fuzz_input *input)
{
    read_file(input);
}

static void seed_file(enum mode mode, ProtobufCBinaryData bytes)
{
    struct fuzz_input input = {mode, {bytes}};
    REQUIRE(read_file(&input));
    fuzz_seed(input);
}

static void seed_events(void)
{
    Gbts__Event event = GBTS__EVENT__INIT;
    event.run_module = &(uint64_t){7};
    event.run_length = event.compact = &(uint32_t){1};
    event.n_run_module = event.n_run_length = event.n_compact = 1;
    Gbts__Options options = GBTS__OPTIONS__INIT;
    options.min_hits = 3;
    Gbts__EventFile file = GBTS__EVENT_FILE__INIT;
    file.fingerprint = file.n_events = 1;
    file.call = GBTS__CALL__SEED;
    file.options = &options;
    file.note = "a bad cell";
    file.events = (Gbts__Event *[]){&event};
    seed_file(EVENT_PAYLOAD, fuzz_pack(&file.base));
    REQUIRE(event_file_write(fuzz_path("file"), &file, &failure));
    seed_file(EVENTS, fuzz_read(fuzz_path("file")));
}

static void seed_arguments(void)
{
    static const char *const converted[] = {"tests/data/format-1.exact.events", "tests/data/format-1.compact.events",
                                            "tests/data/format-1.points.events"};
    geometry = geometry_read("tests/data/format-1.geometry", NULL, &failure);
    REQUIRE(geometry);
    modules = module_lookup_of_table(geometry->modules);
    for (size_t i = 0; i < sizeof converted / sizeof *converted; i++) {
        Gbts__EventFile *file = event_file_read(converted[i], &failure);
        REQUIRE(file);
        seed_file(ANY_PAYLOAD, fuzz_pack(&file->base));
        seed_file(ANY_GZIPPED, fuzz_read(converted[i]));
        event_file_free(file);
    }
    seed_file(ANY_EVENT, fuzz_text("event,module,ch0,ch1,value\n0,576460889742377217,1,2,0.5\n1,7,1,2,3\n"));
    seed_file(ANY_EVENT, fuzz_text("event,measurement_id_1,geometry_id_1,x,y,z,width\n0,4,7,1,2,3,0.1\n"));
    seed_file(ANY_GZIPPED, fuzz_text("geometry_id;tx;ty;tz\n576460889742377216;1,5;2;3\n"));
}

#define MADE_UP_KEY "0123456789abcdefghij0123456789abcdefghij"

void fuzz_prepare(void)
{
    seed_file(SETTINGS, fuzz_text("# A daemon\n[gbtsd]\ngeometry = \"a file\"\r\nlisten = tcp://127.0.0.1:5555\n"
                                  "listen = ipc://a\nbackend = cpu # here\nMax_Events = 16\nmin-pt = 1e3\n"));
    seed_file(KEYS, fuzz_text("gbts-secret-key 1 " MADE_UP_KEY " a\n"));
    seed_file(KEYS, fuzz_text("gbts-public-key 1 " MADE_UP_KEY "\n"));
    seed_file(KEYS, fuzz_text("# Nodes\r\ngbts-public-key 1 " MADE_UP_KEY " a\r\n\r\n"
                              "gbts-public-key 1 abcdefghij0123456789abcdefghij0123456789 b"));
    seed_events();
    seed_arguments();
}
