#include "client/lib/farm/retry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client/lib/farm/balance.h"

// A request that may have brought a server down goes on one event at a time, so that the event to blame fails alone.
// Without memory for that, it goes whole again.
static void split_begin(gbts_reply *reply)
{
    reply->split = calloc(1, sizeof *reply->split + reply->result_count * sizeof *reply->split->items);
    if (!reply->split)
        return;
    for (size_t i = 0; i < reply->result_count; i++)
        zmq_msg_init(&reply->split->items[i].frame);
    reply->split->current = reply->result_count - 1;
}

// Moves on to the next event that is unanswered, and after the last to the first. False when there is none.
static bool split_advance(gbts_reply *reply)
{
    struct split *split = reply->split;
    for (size_t step = 0; step < reply->result_count; step++) {
        split->current = (split->current + 1) % reply->result_count;
        if (reply->results[split->current].event.code == GBTS_OK && !split->items[split->current].answered)
            return true;
    }
    return false;
}

// A reply names one set of versions, so after a reload the events begin again.
static void forget_answers(gbts_reply *reply)
{
    for (size_t i = 0; i < reply->result_count; i++)
        reply->split->items[i].answered = false;
    reply->split->any_answered = false;
}

// Keeps a good reply to the current event, and advances.
static bool split_take_frames(gbts_reply *reply, const Gbts__ReplyHeader *header, struct frames *frames)
{
    struct split *split = reply->split;
    struct versions versions = versions_of(header);
    if (split->any_answered && !versions_equal(&versions, &split->versions))
        forget_answers(reply);
    split->versions = versions;
    reply_take_beam(reply, header);
    split->any_answered = split->items[split->current].answered = true;
    if (header->timing) {
        reply->timing.queue_us += header->timing->queue_us;
        reply->timing.copy_us += header->timing->copy_us;
        reply->timing.compute_us += header->timing->compute_us;
    }
    reply->received_bytes += zmq_msg_size(&frames->header) + zmq_msg_size(&frames->body);
    zmq_msg_move(&split->items[split->current].frame, &frames->body);
    return split_advance(reply);
}

// The reply keeps the cause, in case the time runs out before the next try.
static void remember(struct submission *submission, const struct outcome *cause)
{
    if (submission->reply->failed_tries == 0)
        submission->reply->outcome = *cause;
}

bool retry_after_failure(const struct client_settings *settings, const struct server *server,
                         struct submission *submission, const struct outcome *cause)
{
    gbts_reply *reply = submission->reply;
    submission->failed_on |= server_bit(server);
    reply->outcome = *cause;
    if (++reply->failed_tries >= settings->tries) {
        if (settings->tries > 1)
            outcome_set(&reply->outcome, cause->code, "given up after %" PRIu32 " tries; the last: %s",
                        reply->failed_tries, cause->message);
        return false;
    }
    if (!reply->split && submission->event_count > 1)
        split_begin(reply);
    if (reply->split)
        split_advance(reply);
    return true;
}

bool retry_after_reply(const struct client_settings *settings, const struct server_list *servers,
                       const struct server *server, struct submission *submission, const Gbts__ReplyHeader *header,
                       struct frames *frames)
{
    gbts_reply *reply = submission->reply;
    struct outcome cause;
    if (reply->split && header_outcome(header, &cause) == GBTS_OK)
        return split_take_frames(reply, header, frames);
    if (header->code == GBTS__CODE__OK) {
        reply_take_frames(reply, header, frames);
        return false;
    }
    header_outcome(header, &cause);
    bool again = false;
    switch (header->code) {
    case GBTS__CODE__DEVICE_FAULT:
    case GBTS__CODE__INTERNAL:
        return retry_after_failure(settings, server, submission, &cause);
    case GBTS__CODE__BUSY:
        again = ++reply->busy_replies < settings->busy_tries;
        break;
    case GBTS__CODE__SHUTTING_DOWN:
        again = true;
        break;
    case GBTS__CODE__WRONG_MODULE_TABLE:
    case GBTS__CODE__WRONG_PHYSICS:
        submission->refused_by |= server_bit(server);
        again = balance_has_candidate(servers, submission);
        break;
    default:
        break;
    }
    if (again)
        remember(submission, &cause);
    else
        reply_take_frames(reply, header, frames);
    return again;
}
