#include "server/transport/results.h"

#include "server/transport/reply.h"

// One event's messages. Their columns point into the slot, so packing is the only copy.
struct result_messages {
    Gbts__EventResult result;
    Gbts__Counts counts;
    Gbts__Seeds seeds;
    Gbts__Measurements measurements;
    Gbts__Vertices vertices;
};

struct stage_messages {
    Gbts__StageTime each[ENGINE_MAX_STAGES], *pointers[ENGINE_MAX_STAGES];
};

static Gbts__Code code_of(enum engine_status status)
{
    switch (status) {
    case ENGINE_OK:
        return GBTS__CODE__OK;
    case ENGINE_BAD_EVENT:
        return GBTS__CODE__BAD_EVENT;
    case ENGINE_BAD_OPTION:
        return GBTS__CODE__BAD_OPTION;
    case ENGINE_TOO_LARGE:
        return GBTS__CODE__TOO_LARGE;
    case ENGINE_WORK_LIMIT:
        return GBTS__CODE__WORK_LIMIT;
    case ENGINE_MEMORY_LIMIT:
        return GBTS__CODE__MEMORY_LIMIT;
    case ENGINE_COSTLY:
    case ENGINE_STOPPED:
        break; // such an event is not done
    }
    return GBTS__CODE__INTERNAL;
}

static Gbts__Counts *view_counts(Gbts__Counts *message, const struct engine_counts *counts)
{
    gbts__counts__init(message);
#define COPY_COUNT(name, ...) message->name = counts->name;
    COUNTERS(COPY_COUNT)
    return message;
}

#define VIEW_COLUMN(name, type, length, ...) \
    message->name = columns->name;           \
    message->n_##name = result->lengths.length;
#define VIEW_IF_ASKED(name, ...)               \
    if (result->form.columns & COLUMN(name)) { \
        VIEW_COLUMN(name, __VA_ARGS__)         \
    }

static Gbts__Seeds *view_seeds(Gbts__Seeds *message, const struct engine_result *result, bool are_chosen)
{
    const struct engine_seeds *columns = &result->seeds;
    gbts__seeds__init(message);
    SEED_COLUMNS(VIEW_IF_ASKED)
    message->count = are_chosen ? columns->count : 0;
    message->hit_count = are_chosen ? columns->hit_count : 0;
    return message;
}

static Gbts__Measurements *view_measurements(Gbts__Measurements *message, const struct engine_result *result,
                                             bool are_chosen)
{
    const struct engine_measurements *columns = &result->measurements;
    gbts__measurements__init(message);
    MEASUREMENT_COLUMNS(VIEW_IF_ASKED)
    message->count = are_chosen ? columns->count : 0;
    return message;
}

static Gbts__Vertices *view_vertices(Gbts__Vertices *message, const struct engine_result *result)
{
    const struct engine_vertices *columns = &result->vertices;
    gbts__vertices__init(message);
    VERTEX_COLUMNS(VIEW_COLUMN)
    return message;
}

static Gbts__EventResult *view_result(struct result_messages *messages, const struct engine_options *options,
                                      struct engine_result *result)
{
    Gbts__EventResult *message = &messages->result;
    gbts__event_result__init(message);
    message->code = code_of(result->status);
    if (result->status != ENGINE_OK) {
        message->message = result->message;
        return message;
    }
    message->counts = view_counts(&messages->counts, &result->counts);
    if (!options->clusters_only)
        message->seeds = view_seeds(&messages->seeds, result, options->seed_columns);
    if (options->with_measurements || result->form.columns & ALL_MEASUREMENT_COLUMNS)
        message->measurements = view_measurements(&messages->measurements, result, options->measurement_columns);
    if (result->form.vertices)
        message->vertices = view_vertices(&messages->vertices, result);
    return message;
}

static void view_stages(Gbts__ReplyBody *body, struct stage_messages *messages, const struct engine_timing *timing)
{
    body->stages = messages->pointers;
    for (uint32_t stage = 0; engine_stage_name(stage); stage++) {
        Gbts__StageTime *message = &messages->each[stage];
        gbts__stage_time__init(message);
        message->name = (char *)engine_stage_name(stage);
        message->us = (float)timing->stage_us[stage];
        body->stages[body->n_stages++] = message;
    }
}

void results_pack(struct request *request, const uint64_t *event_ids, struct engine_result *results, uint32_t count)
{
    struct result_messages messages[ENGINE_MAX_BATCH_EVENTS];
    Gbts__EventResult *pointers[ENGINE_MAX_BATCH_EVENTS];
    Gbts__ReplyBody body = GBTS__REPLY_BODY__INIT;
    body.n_results = count;
    body.results = pointers;
    for (uint32_t i = 0; i < count; i++) {
        pointers[i] = view_result(&messages[i], &request->options, &results[i]);
        pointers[i]->event_id = event_ids[i];
        request->outcome.events_by_code[pointers[i]->code]++;
    }
    struct stage_messages stages;
    bool is_last = request->events_done + count == request->event_count;
    if (is_last && request->with_stage_times)
        view_stages(&body, &stages, &request->outcome.timing);
    reply_append_body(request, &body, is_last);
}
