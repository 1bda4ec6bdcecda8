#include "tests/bench/farm/menu.h"

#include <stdlib.h>

#include "client/cli/bench/workload.h"
#include "client/cli/message.h"
#include "client/toolkit/files/array.h"

enum {
    REFERENCE_MS = 300000
};

static int start_request(gbts_client *client, const struct recipe *recipe, gbts_request **request)
{
    int code = gbts_request_create(client, recipe->clusters ? GBTS_CLUSTER : GBTS_SEED, request);
    for (size_t option = 0; code == GBTS_OK && option < COUNT_OF(recipe->options); option++)
        if (recipe->options[option] != 0)
            code = gbts_request_set(*request, (enum gbts_option)option, recipe->options[option]);
    if (code == GBTS_OK && recipe->region)
        code = gbts_request_add_region(*request, -1.5F, 1.5F, 2.5F, -2.5F, -150, 150);
    return code;
}

static int add_cells(gbts_request *request, uint64_t id, enum gbts_cell_form form, const struct event_cells *cells)
{
    return gbts_request_add_cells(request, id, form, cells->count, cells->module, cells->channel0, cells->channel1,
                                  cells->activation);
}

static int add_points(gbts_client *client, gbts_request *request, uint64_t id, const struct event_cells *cells)
{
    gbts_request *clustering = NULL;
    gbts_reply *reply = NULL;
    int code = gbts_request_create(client, GBTS_CLUSTER, &clustering);
    if (code == GBTS_OK)
        code = add_cells(clustering, id, GBTS_EXACT, cells);
    if (code == GBTS_OK)
        code = gbts_call(client, clustering, REFERENCE_MS, &reply);
    if (code == GBTS_OK) {
        const gbts_result *result = gbts_reply_event(reply, 0);
        code = gbts_request_add_points(
            request, id, gbts_result_count(result, GBTS_COUNT_MEASUREMENTS), gbts_result_modules(result, NULL),
            gbts_result_floats(result, GBTS_MEASUREMENT_X, NULL), gbts_result_floats(result, GBTS_MEASUREMENT_Y, NULL),
            gbts_result_floats(result, GBTS_MEASUREMENT_Z, NULL),
            gbts_result_floats(result, GBTS_MEASUREMENT_WIDTH, NULL));
    }
    gbts_reply_destroy(reply);
    gbts_request_destroy(clustering);
    return code;
}

static int add_event(gbts_client *client, gbts_request *request, uint64_t id, enum dish_form form,
                     const struct event_cells *cells)
{
    if (form == DISH_POINTS)
        return add_points(client, request, id, cells);
    return add_cells(request, id, form == DISH_EXACT ? GBTS_EXACT : GBTS_COMPACT, cells);
}

static bool add_reference(struct menu *menu, const struct recipe *recipe, const struct portion *portion)
{
    size_t id = menu->reference_count;
    if (!array_reserve(&menu->references, &menu->reference_capacity, id + 1, sizeof(gbts_reply *)))
        return !message_error(OUT_OF_MEMORY);
    gbts_request *request = NULL;
    gbts_reply *reply = NULL;
    int code = start_request(menu->client, recipe, &request);
    if (code == GBTS_OK)
        code = add_event(menu->client, request, id, recipe->form, portion->cells);
    if (code == GBTS_OK)
        code = gbts_call(menu->client, request, REFERENCE_MS, &reply);
    gbts_request_destroy(request);
    if (!reply)
        return !message_error("cannot send event %zu alone: %s", id, gbts_strerror(code));
    menu->references[menu->reference_count++] = reply;
    code = gbts_result_code(gbts_reply_event(reply, 0));
    if (code != portion->code)
        return !message_error("event %zu, sent alone, got '%s' and not '%s'. %s", id, gbts_strerror(code),
                              gbts_strerror(portion->code), gbts_reply_message(reply));
    return true;
}

bool menu_add(struct menu *menu, const struct recipe *recipe, const struct portion *portions, size_t count,
              double weight)
{
    struct dish empty = {.first_id = menu->reference_count, .event_count = count, .weight = weight};
    for (size_t i = 0; i < count; i++)
        if (!add_reference(menu, recipe, &portions[i]))
            return false;
    if (!ARRAY_PUSH(menu->dishes, menu->dish_count, menu->dish_capacity, empty))
        return !message_error(OUT_OF_MEMORY);
    menu->weight += weight;
    struct dish *dish = &menu->dishes[menu->dish_count - 1];
    int code = start_request(menu->client, recipe, &dish->request);
    for (size_t i = 0; code == GBTS_OK && i < count; i++)
        code = add_event(menu->client, dish->request, dish->first_id + i, recipe->form, portions[i].cells);
    return code == GBTS_OK || !message_error("cannot pack a request: %s", gbts_strerror(code));
}

void menu_free(struct menu *menu)
{
    for (size_t i = 0; i < menu->dish_count; i++)
        gbts_request_destroy(menu->dishes[i].request);
    for (size_t i = 0; i < menu->reference_count; i++)
        gbts_reply_destroy(menu->references[i]);
    free(menu->dishes);
    free(menu->references);
}

const struct dish *menu_pick(const struct menu *menu, struct random *random)
{
    double left = random_between(random, 0, menu->weight);
    size_t at = 0;
    while (at + 1 < menu->dish_count && (left -= menu->dishes[at].weight) > 0)
        at++;
    return &menu->dishes[at];
}

bool menu_confirms(const struct menu *menu, const struct dish *dish, const gbts_reply *reply)
{
    const struct workload alone = {.references = menu->references};
    if (gbts_reply_event_count(reply) != dish->event_count)
        return false;
    for (size_t i = 0; i < dish->event_count; i++) {
        const gbts_result *result = gbts_reply_event(reply, i);
        size_t id = dish->first_id + i;
        if (gbts_result_event_id(result) != id ||
            gbts_result_code(result) != gbts_result_code(gbts_reply_event(menu->references[id], 0)) ||
            !workload_confirms(&alone, result))
            return false;
    }
    return true;
}
