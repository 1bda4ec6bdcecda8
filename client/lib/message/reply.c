#include "client/lib/message/reply.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "proto/in_place.h"

static struct expectation expect(const gbts_request *request)
{
    const Gbts__Options *options = &request->options;
    bool seeds = request->call == GBTS__CALL__SEED;
    return (struct expectation){
        .wishes = RESULT_WISHES(options, seeds, request->seed_columns, request->measurement_columns),
        .triplets = seeds && options->triplets,
    };
}

gbts_reply *reply_create(Gbts__Call call, const gbts_request *request, void *tag)
{
    size_t count = request ? request->event_count : 0;
    gbts_reply *reply = calloc(1, sizeof *reply + count * sizeof *reply->results);
    if (!reply)
        return NULL;
    zmq_msg_init(&reply->frame);
    reply->call = call;
    reply->tag = tag;
    if (request) {
        reply->expected = expect(request);
        reply->beam_x = request->options.beam_x;
        reply->beam_y = request->options.beam_y;
    }
    for (size_t i = 0; i < count; i++) {
        struct event_record event = request->events[i];
        event.message = event.message ? strdup(event.message) : NULL;
        if (request->events[i].message && !event.message) {
            gbts_reply_destroy(reply);
            return NULL;
        }
        reply->results[reply->result_count++].event = event;
    }
    return reply;
}

void gbts_reply_destroy(gbts_reply *reply)
{
    if (!reply)
        return;
    for (size_t i = 0; i < reply->result_count; i++)
        free(reply->results[i].event.message);
    for (size_t i = 0; reply->split && i < reply->result_count; i++) {
        zmq_msg_close(&reply->split->items[i].frame);
        unpack_free(reply->split->items[i].body);
    }
    free(reply->split);
    zmq_msg_close(&reply->frame);
    if (!reply->in_place)
        unpack_free(reply->body);
    free(reply->in_place);
    free(reply->facts.items);
    free(reply);
}

void reply_take_beam(gbts_reply *reply, const Gbts__ReplyHeader *header)
{
    if (header->beam) {
        reply->beam_x = header->beam->x;
        reply->beam_y = header->beam->y;
    }
}

void reply_take_frames(gbts_reply *reply, const Gbts__ReplyHeader *header, struct frames *frames)
{
    header_outcome(header, &reply->outcome);
    if (header->versions)
        reply->versions = *header->versions;
    if (header->timing)
        reply->timing = *header->timing;
    reply_take_beam(reply, header);
    reply->received_bytes = zmq_msg_size(&frames->header) + zmq_msg_size(&frames->body);
    zmq_msg_move(&reply->frame, &frames->body);
}

static int take_results(gbts_reply *reply)
{
    size_t sent = 0;
    for (size_t i = 0; i < reply->result_count; i++)
        sent += reply->results[i].event.code == GBTS_OK;
    if (reply->body->n_results != sent)
        return outcome_set(&reply->outcome, GBTS_ERROR_BAD_REPLY, "the reply has %zu results for %zu events",
                           reply->body->n_results, sent);
    Gbts__EventResult **next = reply->body->results;
    for (size_t i = 0; i < reply->result_count; i++) {
        gbts_result *result = &reply->results[i];
        const char *fault = result->event.code == GBTS_OK ? result_take(result, *next++, &reply->expected) : NULL;
        if (fault)
            return outcome_set(&reply->outcome, GBTS_ERROR_BAD_REPLY, "the result of event %" PRIu64 " is unusable: %s",
                               result->event.id, fault);
    }
    return GBTS_OK;
}

// That works for a large reply in which no event has failed, from a daemon that aligns its columns.
static bool read_in_place(gbts_reply *reply)
{
    size_t each = sizeof(void *) + sizeof(Gbts__EventResult) + sizeof(Gbts__Counts) + sizeof(Gbts__Seeds) +
                  sizeof(Gbts__Measurements) + sizeof(Gbts__Vertices);
    size_t bytes = sizeof(Gbts__ReplyBody) + reply->result_count * each;
    struct in_place_space space = {.next = malloc(bytes), .left = bytes};
    if (space.next)
        reply->body = in_place_read(&gbts__reply_body__descriptor, zmq_msg_data(&reply->frame),
                                    zmq_msg_size(&reply->frame), space);
    if (reply->body)
        reply->in_place = space.next;
    else
        free(space.next);
    return reply->body != NULL;
}

static int take_body(gbts_reply *reply)
{
    int error = GBTS_OK;
    if (!read_in_place(reply)) {
        reply->body = unpack_frame(&gbts__reply_body__descriptor, &reply->frame, reply->result_count, &error);
        zmq_msg_close(&reply->frame);
        zmq_msg_init(&reply->frame);
    }
    if (!reply->body)
        return outcome_set(&reply->outcome, error, "the reply's body cannot be unpacked");
    if (reply->call == GBTS__CALL__SEED || reply->call == GBTS__CALL__CLUSTER)
        return take_results(reply);
    if (!reply->body->hello || (reply->call == GBTS__CALL__STATUS && !reply->body->status))
        return outcome_set(&reply->outcome, GBTS_ERROR_BAD_REPLY, "the reply does not describe the server");
    if (!facts_gather(&reply->facts, reply->body, &reply->versions))
        return outcome_set(&reply->outcome, GBTS_ERROR_NO_MEMORY, "out of memory");
    return GBTS_OK;
}

static void take_single(gbts_reply *reply, size_t index)
{
    struct single_reply *single = &reply->split->items[index];
    gbts_result *result = &reply->results[index];
    if (!single->answered) {
        result_set_status(result, reply->split->failure.code, reply->split->failure.message);
        return;
    }
    int error;
    single->body = unpack_frame(&gbts__reply_body__descriptor, &single->frame, 1, &error);
    if (!single->body || single->body->n_results != 1) {
        result_set_status(result, single->body ? GBTS_ERROR_BAD_REPLY : error,
                          "the reply's body does not hold one result");
        return;
    }
    const char *fault = result_take(result, single->body->results[0], &reply->expected);
    if (fault)
        result_set_status(result, GBTS_ERROR_BAD_REPLY, fault);
}

// False when no event was answered alone. Otherwise the request counts as served, and the error that ended it goes to
// the events that are still unanswered.
static bool take_split(gbts_reply *reply)
{
    struct split *split = reply->split;
    if (!split || !split->any_answered)
        return false;
    split->failure = reply->outcome;
    reply->outcome = (struct outcome){.code = GBTS_OK};
    reply->versions.geometry = split->versions.geometry;
    reply->versions.conditions = split->versions.conditions;
    reply->versions.settings = split->versions.settings;
    for (size_t i = 0; i < reply->result_count; i++)
        if (reply->results[i].event.code == GBTS_OK)
            take_single(reply, i);
    return true;
}

int reply_open(gbts_reply *reply)
{
    bool served = take_split(reply) || (reply->outcome.code == GBTS_OK && take_body(reply) == GBTS_OK);
    for (size_t i = 0; i < reply->result_count; i++) {
        gbts_result *result = &reply->results[i];
        if (result->event.code != GBTS_OK)
            result_set_status(result, result->event.code, result->event.message);
        else if (!served)
            result_set_status(result, reply->outcome.code, reply->outcome.message);
        if (result->code != GBTS_OK && reply->outcome.code == GBTS_OK)
            outcome_set(&reply->outcome, GBTS_ERROR_EVENT, "event %" PRIu64 ": %s", result->event.id, result->message);
    }
    return reply->outcome.code;
}
