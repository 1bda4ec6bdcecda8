#include "server/transport/results.h"

#include <stdlib.h>

#include "server/transport/reply.h"

// One event's messages. Their columns point into the slot, so packing is the only copy.
struct result_messages {
    Gbts__EventResult result;
    Gbts__Counts counts;
    Gbts__Seeds seeds;
    Gbts__Measurements measurements;
};

struct stage_messages {
    Gbts__StageTime each[ENGINE_MAX_STAGES], *pointers[ENGINE_MAX_STAGES];
};

#define COLUMN(name, length) (message->name = columns->name, message->n_##name = columns->name ? (length) : 0)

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
    }
    return GBTS__CODE__INTERNAL;
}

static Gbts__Counts *view_counts(Gbts__Counts *message, const struct engine_counts *counts)
{
    gbts__counts__init(message);
    message->cells = counts->cells;
    message->repeated_cells = counts->repeated_cells;
    message->suppressed_cells = counts->suppressed_cells;
    message->clusters = counts->clusters;
    message->nodes = counts->nodes;
    message->edges = counts->edges;
    message->connections = counts->connections;
    message->roots = counts->roots;
    message->candidates = counts->candidates;
    message->neighbour_cap_hits = counts->neighbour_cap_hits;
    message->level_cap_hits = counts->level_cap_hits;
    message->pairs_tried = counts->pairs_tried;
    message->stray_points = counts->stray_points;
    return message;
}

static Gbts__Seeds *view_seeds(Gbts__Seeds *message, const struct engine_seeds *columns)
{
    gbts__seeds__init(message);
    size_t seeds = columns->count, hits = columns->hit_count;
    COLUMN(quality, seeds);
    COLUMN(q_over_pt, seeds);
    COLUMN(phi, seeds);
    COLUMN(eta, seeds);
    COLUMN(z0, seeds);
    COLUMN(d0, seeds);
    COLUMN(chi2, seeds);
    COLUMN(covariance, seeds * ENGINE_COVARIANCE_VALUES);
    COLUMN(hit_start, seeds + 1);
    COLUMN(hit_x, hits);
    COLUMN(hit_y, hits);
    COLUMN(hit_z, hits);
    COLUMN(hit_source, hits);
    return message;
}

static Gbts__Measurements *view_measurements(Gbts__Measurements *message, const struct engine_measurements *columns,
                                             size_t cells_sent)
{
    gbts__measurements__init(message);
    size_t count = columns->count;
    COLUMN(module, count);
    COLUMN(cells, count);
    COLUMN(u, count);
    COLUMN(v, count);
    COLUMN(var_u, count);
    COLUMN(var_v, count);
    COLUMN(width, count);
    COLUMN(x, count);
    COLUMN(y, count);
    COLUMN(z, count);
    COLUMN(cell_start, count + 1);
    COLUMN(cell_index, columns->cell_start ? columns->cell_start[count] : 0);
    COLUMN(cell_label, cells_sent);
    return message;
}

static Gbts__EventResult *view_result(struct result_messages *messages, const struct engine_event *event,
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
    if (!event->options->clusters_only)
        message->seeds = view_seeds(&messages->seeds, &result->seeds);
    // A good event has its cells in only one of the two forms.
    if (event->options->clusters_only || event->options->with_measurements)
        message->measurements = view_measurements(&messages->measurements, &result->measurements,
                                                  event->compact.length + event->channel0.length);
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

void results_pack(struct request *request, const struct engine_event *events, const uint64_t *event_ids,
                  struct engine_result *results, const struct engine_timing *timing)
{
    Gbts__ReplyBody body = GBTS__REPLY_BODY__INIT;
    struct stage_messages stages;
    if (request->with_stage_times)
        view_stages(&body, &stages, timing);
    body.n_results = request->event_count;
    // One more than needed, since malloc may give NULL for none.
    body.results = malloc((body.n_results + 1) * sizeof(Gbts__EventResult *));
    struct result_messages *messages = malloc((body.n_results + 1) * sizeof *messages);
    if (body.results && messages) {
        for (size_t i = 0; i < body.n_results; i++) {
            body.results[i] = view_result(&messages[i], &events[i], &results[i]);
            body.results[i]->event_id = event_ids[i];
            request->outcome.events_by_code[body.results[i]->code]++;
        }
        reply_pack_body(request, &body);
    } else {
        request_refuse(request, GBTS__CODE__INTERNAL, "there is not enough memory for the reply");
    }
    free(messages);
    free(body.results);
}
