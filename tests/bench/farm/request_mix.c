#include "tests/bench/farm/request_mix.h"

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

static int add_event(gbts_client *client, gbts_request *request, uint64_t id, enum known_request_form form,
                     const struct event_cells *cells)
{
    if (form == KNOWN_REQUEST_POINTS)
        return add_points(client, request, id, cells);
    return add_cells(request, id, form == KNOWN_REQUEST_EXACT ? GBTS_EXACT : GBTS_COMPACT, cells);
}

static bool add_reference(struct request_mix *mix, const struct recipe *recipe, const struct portion *portion)
{
    size_t id = mix->reference_count;
    if (!array_reserve(&mix->references, &mix->reference_capacity, id + 1, sizeof(gbts_reply *)))
        return !message_error(OUT_OF_MEMORY);
    gbts_request *request = NULL;
    gbts_reply *reply = NULL;
    int code = start_request(mix->client, recipe, &request);
    if (code == GBTS_OK)
        code = add_event(mix->client, request, id, recipe->form, portion->cells);
    if (code == GBTS_OK)
        code = gbts_call(mix->client, request, REFERENCE_MS, &reply);
    gbts_request_destroy(request);
    if (!reply)
        return !message_error("cannot send event %zu alone: %s", id, gbts_strerror(code));
    mix->references[mix->reference_count++] = reply;
    code = gbts_result_code(gbts_reply_event(reply, 0));
    if (code != portion->code)
        return !message_error("event %zu, sent alone, got '%s' and not '%s'. %s", id, gbts_strerror(code),
                              gbts_strerror(portion->code), gbts_reply_message(reply));
    return true;
}

bool request_mix_add(struct request_mix *mix, const struct recipe *recipe, const struct portion *portions, size_t count,
                     double weight)
{
    struct known_request empty = {.first_id = mix->reference_count, .event_count = count, .weight = weight};
    for (size_t i = 0; i < count; i++)
        if (!add_reference(mix, recipe, &portions[i]))
            return false;
    if (!ARRAY_PUSH(mix->requests, mix->known_request_count, mix->known_request_capacity, empty))
        return !message_error(OUT_OF_MEMORY);
    mix->weight += weight;
    struct known_request *known = &mix->requests[mix->known_request_count - 1];
    int code = start_request(mix->client, recipe, &known->request);
    for (size_t i = 0; code == GBTS_OK && i < count; i++)
        code = add_event(mix->client, known->request, known->first_id + i, recipe->form, portions[i].cells);
    return code == GBTS_OK || !message_error("cannot pack a request: %s", gbts_strerror(code));
}

void request_mix_free(struct request_mix *mix)
{
    for (size_t i = 0; i < mix->known_request_count; i++)
        gbts_request_destroy(mix->requests[i].request);
    for (size_t i = 0; i < mix->reference_count; i++)
        gbts_reply_destroy(mix->references[i]);
    free(mix->requests);
    free(mix->references);
}

const struct known_request *request_mix_pick(const struct request_mix *mix, struct random *random)
{
    double left = random_between(random, 0, mix->weight);
    size_t at = 0;
    while (at + 1 < mix->known_request_count && (left -= mix->requests[at].weight) > 0)
        at++;
    return &mix->requests[at];
}

bool request_mix_confirms(const struct request_mix *mix, const struct known_request *known, const gbts_reply *reply)
{
    const struct workload alone = {.references = mix->references};
    if (gbts_reply_event_count(reply) != known->event_count)
        return false;
    for (size_t i = 0; i < known->event_count; i++) {
        const gbts_result *result = gbts_reply_event(reply, i);
        size_t id = known->first_id + i;
        if (gbts_result_event_id(result) != id ||
            gbts_result_code(result) != gbts_result_code(gbts_reply_event(mix->references[id], 0)) ||
            !workload_confirms(&alone, result))
            return false;
    }
    return true;
}
