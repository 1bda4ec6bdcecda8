#include "client/cli/remote/event_input.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/message.h"
#include "client/toolkit/files/array.h"
#include "client/toolkit/files/event_store.h"

static bool find_format(const void *client, uint64_t module, struct compact_format *format)
{
    double values[GBTS_MODULE_SATURATES + 1];
    for (enum gbts_module_property i = GBTS_MODULE_CHANNELS0; i <= GBTS_MODULE_SATURATES; i++)
        if (gbts_module_get(client, module, i, &values[i]) != GBTS_OK)
            return false;
    *format = compact_format_of(&(Gbts__ModuleDesign){
        .axis0 = &(Gbts__Axis){.channels = (uint32_t)values[GBTS_MODULE_CHANNELS0]},
        .axis1 = &(Gbts__Axis){.channels = (uint32_t)values[GBTS_MODULE_CHANNELS1]},
        .channel0_bits = (uint32_t)values[GBTS_MODULE_CHANNEL0_BITS],
        .channel1_bits = (uint32_t)values[GBTS_MODULE_CHANNEL1_BITS],
        .activation_scale = (float)values[GBTS_MODULE_ACTIVATION_SCALE],
        .saturates = values[GBTS_MODULE_SATURATES] != 0,
    });
    return true;
}

static bool gives_no_seeds(const void *client, uint64_t module)
{
    double layer;
    return gbts_module_get(client, module, GBTS_MODULE_LAYER, &layer) == GBTS_OK && layer < 0;
}

struct module_lookup module_lookup_of_client(const gbts_client *client)
{
    return (struct module_lookup){"the server",   gbts_module_fingerprint(client), client, find_format,
                                  gives_no_seeds, gbts_client_max_cells(client)};
}

bool event_input_list(struct event_list *list, const struct operands *operands)
{
    *list = (struct event_list){0};
    struct failure failure;
    for (size_t i = 0; i < operands->count; i++) {
        if (!event_list_add(list, operands->items[i], &failure) && !event_list_push(list, operands->items[i])) {
            message_error(OUT_OF_MEMORY);
            return false;
        }
    }
    return true;
}

bool event_input_load(struct event_input *input, const char *name, size_t number, const gbts_client *client,
                      enum cell_choice choice)
{
    *input = (struct event_input){.name = name, .number = number};
    struct module_lookup modules = module_lookup_of_client(client);
    struct failure failure;
    bool loaded = event_input_select(input, &modules, choice, &failure);
    if (!loaded)
        message_error("event %zu: %s", number, failure.message);
    return loaded;
}

bool event_input_read(struct event_input *input, const char *name, size_t number, const gbts_client *client,
                      enum cell_choice choice)
{
    if (!event_input_load(input, name, number, client, choice))
        return false;
    if (input->replay)
        message_error("event %zu: %s: " ONLY_FOR_REPLAY, number, name);
    return !input->replay;
}

static int add_saved(const struct event_input *input, gbts_request *request)
{
    uint8_t *bytes = malloc(gbts__event__get_packed_size(input->saved) + 1);
    if (!bytes)
        return GBTS_ERROR_NO_MEMORY;
    int code = gbts_request_add_packed(request, input->number, bytes, gbts__event__pack(input->saved, bytes));
    free(bytes);
    return code;
}

static int add_points(const struct event_input *input, gbts_request *request)
{
    Gbts__Event event = GBTS__EVENT__INIT;
    int code = GBTS_ERROR_NO_MEMORY;
    if (event_make_points(&event, &input->points))
        code = gbts_request_add_points(request, input->number, event.n_point_module, event.point_module, event.point_x,
                                       event.point_y, event.point_z, event.n_point_width ? event.point_width : NULL);
    event_free_made(&event);
    return code;
}

int event_input_add(const struct event_input *input, enum gbts_cell_form form, gbts_request *request)
{
    if (input->saved)
        return add_saved(input, request);
    if (input->is_points)
        return add_points(input, request);
    const struct event_cells *cells = &input->cells;
    return gbts_request_add_cells(request, input->number, form, cells->count, cells->module, cells->channel0,
                                  cells->channel1, cells->activation);
}

struct event_result event_result_of(const gbts_result *result)
{
    struct event_result all = {.seed_count = gbts_result_count(result, GBTS_COUNT_SEEDS),
                               .measurement_count = gbts_result_count(result, GBTS_COUNT_MEASUREMENTS)};
#define COLUMN_float(constant, length) gbts_result_floats(result, constant, length)
#define COLUMN_uint32_t(constant, length) gbts_result_integers(result, constant, length)
#define COLUMN_uint64_t(constant, length) gbts_result_modules(result, length)
#define BORROW(part, name, type, constant) all.part.name = COLUMN_##type(constant, &all.part.n_##name);
#define BORROW_SEEDS(name, type, length, constant) BORROW(seeds, name, type, constant)
#define BORROW_MEASUREMENTS(name, type, length, constant) BORROW(measurements, name, type, constant)
#define BORROW_VERTICES(name, type, length, constant) BORROW(vertices, name, type, constant)
    SEED_COLUMNS(BORROW_SEEDS)
    MEASUREMENT_COLUMNS(BORROW_MEASUREMENTS)
    VERTEX_COLUMNS(BORROW_VERTICES)
    return all;
}

void event_report_failure(const struct event_input *input, int code, const char *cause)
{
    bool is_bad = code == GBTS_ERROR_BAD_EVENT;
    const char *counting = input->is_points ? " (points are counted as sent, not as in the file)"
                                            : " (cells are counted as sent, not as in the file)";
    message_error("event %zu (%s): %s%s%s%s%s", input->number, input->name, gbts_strerror(code), *cause ? ": " : "",
                  cause, is_bad && input->renumbered ? counting : "", is_bad ? input->hint : "");
}

void event_tell_caveats(const char *name, size_t number, unsigned caveats, unsigned *told)
{
    static const struct {
        enum event_caveat caveat;
        const char *text;
    } notes[] = {
        {CAVEAT_EMPTY, "it is empty. ACTS writes no cells when it smears hits: name the -spacepoint.csv files then"},
        {CAVEAT_TRUTH, "its space points are the true positions of simulated hits, and not measured ones"},
        {CAVEAT_MERGED, "its rows have several event numbers, and are taken as one event"},
        {CAVEAT_COARSE, "its activations are so small that the compact form rounds most of their differences away; "
                        "make the geometry with a lower --max-activation"},
        {CAVEAT_NONE_ON, "all its cells are masked or at or under their thresholds; check the activations' unit"},
        {CAVEAT_BEYOND_MODULE,
         "warning: cells outside the seeding layers have channels that their modules lack. The geometry "
         "is probably that of another detector, and the results then mean nothing. 'gbtsctl cluster' "
         "names the first such cell"},
        {CAVEAT_STRAY, "warning: space points lie over 10 mm from their modules. They must be in mm, and the geometry "
                       "that of their detector"},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (caveats & ~*told & notes[i].caveat)
            message_note("event %zu (%s), and maybe later ones: %s", number, name, notes[i].text);
    *told |= caveats;
}

void event_tell_saturation(const char *name, size_t number, size_t cells, unsigned *told)
{
    if (cells == 0 || *told & CAVEAT_SATURATED)
        return;
    message_note("event %zu (%s), and maybe later ones: %zu of its cells saturate at the geometry's --max-activation",
                 number, name, cells);
    *told |= CAVEAT_SATURATED;
}

static void tell_versions(const struct event_input *input, const gbts_reply *reply, struct event_notes *notes)
{
    static const struct {
        enum gbts_reply_value value;
        const char *name;
    } kinds[COUNT_OF(notes->versions)] = {
        {GBTS_REPLY_GEOMETRY, "geometry"}, {GBTS_REPLY_CONDITIONS, "conditions"}, {GBTS_REPLY_SETTINGS, "settings"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint64_t version = gbts_reply_get(reply, kinds[i].value);
        if (notes->has_versions && version != notes->versions[i])
            message_note("warning: at event %zu (%s) the server's %s changed from version %016" PRIx64 " to %016" PRIx64
                         ", as in a reload: the results mix the two",
                         input->number, input->name, kinds[i].name, notes->versions[i], version);
        notes->versions[i] = version;
    }
    notes->has_versions = true;
}

void event_input_tell(const struct event_input *input, const gbts_client *client, enum gbts_cell_form form,
                      const gbts_reply *reply, struct event_notes *notes)
{
    const gbts_result *result = gbts_reply_event(reply, 0);
    struct module_lookup modules = module_lookup_of_client(client);
    unsigned caveats = input->caveats;
    if (form == GBTS_COMPACT && event_cells_round_coarsely(&input->cells, &modules))
        caveats |= CAVEAT_COARSE;
    if (gbts_result_count(result, GBTS_COUNT_SUPPRESSED_CELLS) && !gbts_result_count(result, GBTS_COUNT_CLUSTERS))
        caveats |= CAVEAT_NONE_ON;
    if (gbts_result_count(result, GBTS_COUNT_STRAY_POINTS))
        caveats |= CAVEAT_STRAY;
    event_tell_caveats(input->name, input->number, caveats, &notes->caveats);
    event_tell_saturation(input->name, input->number, gbts_result_count(result, GBTS_COUNT_SATURATED_CELLS),
                          &notes->caveats);
    tell_versions(input, reply, notes);
}

int event_call(const struct session_options *session, gbts_client *client, const struct request_options *options,
               const struct event_input *input, enum gbts_cell_form form, gbts_reply **reply)
{
    *reply = NULL;
    gbts_request *request;
    int code = request_options_apply(options, client, &request);
    if (code == GBTS_OK)
        code = event_input_add(input, form, request);
    if (code == GBTS_OK)
        code = gbts_call(client, request, milliseconds(session->timeout), reply);
    gbts_request_destroy(request);
    if (code == GBTS_OK)
        return EXIT_DONE;

    const gbts_result *result = *reply ? gbts_reply_event(*reply, 0) : NULL;
    if (result)
        code = gbts_result_code(result);
    event_report_failure(input, code, result ? gbts_result_message(result) : "");
    gbts_reply_destroy(*reply);
    *reply = NULL;
    return session_judge(session, client, code);
}
