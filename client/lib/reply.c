// Reading a reply, and the facts of a server in it.
#include "client/lib/message/reply.h"

#include <string.h>

int gbts_reply_code(const gbts_reply *reply)
{
    return reply->outcome.code;
}

const char *gbts_reply_message(const gbts_reply *reply)
{
    return reply->outcome.message;
}

void *gbts_reply_tag(const gbts_reply *reply)
{
    return reply->tag;
}

uint64_t gbts_reply_get(const gbts_reply *reply, enum gbts_reply_value value)
{
    const uint64_t values[] = {
        [GBTS_REPLY_GEOMETRY] = reply->versions.geometry,
        [GBTS_REPLY_CONDITIONS] = reply->versions.conditions,
        [GBTS_REPLY_SETTINGS] = reply->versions.settings,
        [GBTS_REPLY_QUEUE_US] = reply->timing.queue_us,
        [GBTS_REPLY_COPY_US] = reply->timing.copy_us,
        [GBTS_REPLY_COMPUTE_US] = reply->timing.compute_us,
        [GBTS_REPLY_SENT_BYTES] = reply->sent_bytes,
        [GBTS_REPLY_RECEIVED_BYTES] = reply->received_bytes,
        [GBTS_REPLY_SERVER] = reply->server,
        [GBTS_REPLY_FAILED_TRIES] = reply->failed_tries,
        [GBTS_REPLY_BUSY_REPLIES] = reply->busy_replies,
    };
    return (size_t)value < sizeof values / sizeof *values ? values[value] : 0;
}

void gbts_reply_beam(const gbts_reply *reply, double *x, double *y)
{
    *x = reply->beam_x;
    *y = reply->beam_y;
}

const char *gbts_reply_stage(const gbts_reply *reply, size_t index, double *microseconds)
{
    const Gbts__StageTime *stage = reply->body && index < reply->body->n_stages ? reply->body->stages[index] : NULL;
    *microseconds = stage ? stage->us : 0;
    return stage ? stage->name : NULL;
}

size_t gbts_reply_event_count(const gbts_reply *reply)
{
    return reply->result_count;
}

const gbts_result *gbts_reply_event(const gbts_reply *reply, size_t index)
{
    return index < reply->result_count ? &reply->results[index] : NULL;
}

static const struct fact *find_fact(const gbts_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->facts.count; i++)
        if (strcmp(reply->facts.items[i].name, name) == 0)
            return &reply->facts.items[i];
    return NULL;
}

const char *gbts_fact_name(const gbts_reply *reply, size_t index)
{
    return index < reply->facts.count ? reply->facts.items[index].name : NULL;
}

const char *gbts_fact_text(const gbts_reply *reply, const char *name)
{
    const struct fact *fact = find_fact(reply, name);
    return fact ? fact->text : NULL;
}

int gbts_fact_number(const gbts_reply *reply, const char *name, double *value)
{
    const struct fact *fact = find_fact(reply, name);
    if (!fact || fact->text)
        return GBTS_ERROR_ARGUMENT;
    *value = fact->number;
    return GBTS_OK;
}
