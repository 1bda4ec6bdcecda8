#include "client/lib/farm/hello.h"

#include <inttypes.h>
#include <sys/param.h>

#include "proto/module_table.h"

static int adopt_table(struct hello_cache *cache, struct server *server, Gbts__ReplyBody *body, struct outcome *state)
{
    const Gbts__Hello *hello = body->hello;
    struct failure failure;
    if (!module_table_check(hello->module_table, &failure))
        return outcome_set(state, GBTS_ERROR_BAD_REPLY, "%s sent a bad module table: %s", server->endpoint,
                           failure.message);
    if (module_table_fingerprint(hello->module_table) != hello->fingerprint)
        return outcome_set(state, GBTS_ERROR_BAD_REPLY, "the module table of %s does not fit its fingerprint",
                           server->endpoint);
    cache->first = body;
    cache->table = hello->module_table;
    cache->fingerprint = hello->fingerprint;
    return GBTS_OK;
}

static int take_body(struct hello_cache *cache, struct server *server, Gbts__ReplyBody *body, struct outcome *state)
{
    const Gbts__Hello *hello = body->hello;
    if (!hello || !hello->max_frame_bytes || !hello->max_events || !hello->credit_window)
        return outcome_set(state, GBTS_ERROR_BAD_REPLY, "%s did not state its limits", server->endpoint);
    if (!cache->table && adopt_table(cache, server, body, state) != GBTS_OK)
        return state->code;
    if (hello->fingerprint != cache->fingerprint)
        return outcome_set(state, GBTS_ERROR_MODULE_TABLE,
                           "%s has the module table %016" PRIx64 ", but the first server to answer had %016" PRIx64,
                           server->endpoint, hello->fingerprint, cache->fingerprint);
    server->max_frame_bytes = hello->max_frame_bytes;
    server->max_events = hello->max_events;
    server->offered_links = hello->client_connections;
    server->credit_window = hello->credit_window;
    if (hello->max_frame_bytes > cache->largest_frame_bytes)
        cache->largest_frame_bytes = hello->max_frame_bytes;
    uint64_t cells = MIN(hello->max_cells ? hello->max_cells : UINT32_MAX, hello->max_frame_bytes / sizeof(uint32_t));
    if (cells > cache->most_cells)
        cache->most_cells = cells;
    return GBTS_OK;
}

struct outcome hello_refusal(const struct server *server, const Gbts__ReplyHeader *header)
{
    struct outcome refusal, state;
    header_outcome(header, &refusal);
    outcome_set(&state, refusal.code, "%s: %s", server->endpoint, refusal.message);
    return state;
}

struct outcome hello_take(struct hello_cache *cache, struct server *server, struct link *link,
                          const Gbts__ReplyHeader *header, zmq_msg_t *body)
{
    struct outcome state = hello_refusal(server, header);
    if (state.code != GBTS_OK)
        return state;
    int error;
    Gbts__ReplyBody *unpacked = unpack_frame(&gbts__reply_body__descriptor, body, 0, &error);
    if (!unpacked) {
        outcome_set(&state, error, "the hello of %s cannot be unpacked", server->endpoint);
        return state;
    }
    if (take_body(cache, server, unpacked, &state) == GBTS_OK)
        link->features = features_parse(unpacked->hello->features);
    if (unpacked != cache->first)
        unpack_free(unpacked);
    return state;
}
