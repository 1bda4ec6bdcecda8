#include "client/lib/farm/dispatch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "client/lib/farm/balance.h"
#include "client/lib/farm/clock.h"
#include "client/lib/farm/retry.h"
#include "client/lib/message/framing.h"

void dispatch_wake_thread(const struct dispatcher *dispatcher)
{
    watch_wake(&dispatcher->watches[WATCHER_THREAD]);
}

static void wake_caller(const struct dispatcher *dispatcher, pthread_cond_t *condition)
{
    pthread_cond_signal(condition);
    if (dispatcher->caller_on == condition)
        watch_wake(&dispatcher->watches[WATCHER_CALLER]);
}

// Hands the reply to its caller. Every submission passes here exactly once.
static void end(struct dispatcher *dispatcher, struct submission *submission)
{
    gbts_reply *reply = submission->reply;
    submission->reply = NULL;
    buffer_release(submission->body);
    submission->body = NULL;
    if (submission->waiter) {
        submission->waiter->ended = true;
        wake_caller(dispatcher, &submission->waiter->woken);
        return;
    }
    if (STAILQ_EMPTY(&dispatcher->ended))
        eventfd_write(dispatcher->collect_fd, 1);
    STAILQ_INSERT_TAIL(&dispatcher->ended, reply, link);
    wake_caller(dispatcher, &dispatcher->reply_ended);
}

static void fail(struct dispatcher *dispatcher, struct submission *submission, const struct outcome *cause)
{
    if (!submission->reply)
        return;
    submission->reply->outcome = *cause;
    end(dispatcher, submission);
}

static void fail_unsent(struct dispatcher *dispatcher, struct submission_list *list, struct submission *submission,
                        const struct outcome *cause)
{
    TAILQ_REMOVE(list, submission, link);
    fail(dispatcher, submission, cause);
    free(submission);
}

static void fail_list(struct dispatcher *dispatcher, struct submission_list *list, const struct outcome *cause)
{
    for (struct submission *submission = TAILQ_FIRST(list), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        fail(dispatcher, submission, cause);
        free(submission);
    }
    TAILQ_INIT(list);
}

static void take_off_server(struct server *server, struct submission *submission)
{
    TAILQ_REMOVE(&server->sent, submission, link);
    server->credit_used -= !submission->is_inquiry;
    if (server->suspect == submission)
        server->suspect = NULL;
}

// A submission that is retried has waited longest, so it joins the head of the queue.
static void leave_server(struct dispatcher *dispatcher, struct server *server, struct submission *submission,
                         bool again)
{
    take_off_server(server, submission);
    if (again) {
        TAILQ_INSERT_HEAD(&dispatcher->waiting, submission, link);
        return;
    }
    if (submission->reply)
        end(dispatcher, submission);
    free(submission);
}

// Protobuf merges messages that follow one another, so the fields that each sending sets are appended to the rest.
static size_t finish_header(struct submission *submission, int64_t now)
{
    Gbts__RequestHeader header = GBTS__REQUEST_HEADER__INIT;
    header.request_id = submission->id;
    if (submission->reply->split)
        header.event_count = 1;
    if (submission->deadline != NEVER && !submission->is_inquiry)
        header.deadline_ms = submission->deadline > now ? (uint32_t)(submission->deadline - now) : 1;
    return submission->header_size + gbts__request_header__pack(&header, submission->header + submission->header_size);
}

static struct slice part_to_send(const struct submission *submission)
{
    const gbts_reply *reply = submission->reply;
    if (!reply->split)
        return (struct slice){submission->body, 0, buffer_size(submission->body)};
    const struct event_record *event = &reply->results[reply->split->current].event;
    return (struct slice){submission->body, event->offset, event->size};
}

// For a server that does not take the dense form. False when memory runs out.
static bool make_compact(struct submission *submission)
{
    if (buffer_size(submission->body) == submission->compact_size)
        return true;
    struct buffer *body = NULL;
    if (!buffer_reserve(&body, submission->compact_size))
        return false;
    for (size_t i = 0; i < submission->reply->result_count; i++) {
        struct event_record *event = &submission->reply->results[i].event;
        if (event->code != GBTS_OK)
            continue;
        framing_copy_as_compact(event, submission->body->bytes + event->offset, body->bytes + body->size);
        event->offset = body->size;
        body->size += event->size;
    }
    buffer_release(submission->body);
    submission->body = body;
    return true;
}

static void send_to(struct dispatcher *dispatcher, struct server *server, struct submission *submission, int64_t now)
{
    submission->id = ++dispatcher->last_serial;
    size_t header_size = finish_header(submission, now);
    submission->reply->server = server->number;
    submission->reply->sent_bytes = header_size + buffer_size(submission->body);
    TAILQ_INSERT_TAIL(&server->sent, submission, link);
    server->credit_used += !submission->is_inquiry;
    if (submission->reply->failed_tries > 0)
        balance_note_suspect(server, submission);

    struct connection *connection = &balance_choose_link(server, submission)->connection;
    server->send_error = connection_send(connection, submission->header, header_size, part_to_send(submission));
    bool wants_link = balance_wants_link(server, submission);
    server->is_adding_link |= wants_link;
    if (server->send_error || wants_link || connection->socket_readable)
        dispatch_wake_thread(dispatcher);
}

void dispatch_run(struct dispatcher *dispatcher)
{
    int64_t now = clock_now();
    struct submission *submission, *next;
    FOR_EACH_SERVER(server, dispatcher->servers) {
        while (server->answered && !server->send_error && (submission = TAILQ_FIRST(&server->inquiries))) {
            TAILQ_REMOVE(&server->inquiries, submission, link);
            send_to(dispatcher, server, submission, now);
        }
    }
    for (submission = TAILQ_FIRST(&dispatcher->waiting); submission && balance_has_credit(dispatcher->servers, now);
         submission = next) {
        next = TAILQ_NEXT(submission, link);
        // All servers that are still up have refused it. They are asked again, so that it is served or ends.
        if (submission->refused_by && !balance_has_candidate(dispatcher->servers, submission))
            submission->refused_by = 0;
        struct server *server = balance_choose(dispatcher->servers, submission, now);
        if (!server)
            continue;
        if (server_lacks(server, FEATURE(dense)) && !make_compact(submission)) {
            struct outcome cause;
            outcome_set(&cause, GBTS_ERROR_NO_MEMORY, "%s needs the compact form, and there is no memory for that",
                        server->endpoint);
            fail_unsent(dispatcher, &dispatcher->waiting, submission, &cause);
            continue;
        }
        TAILQ_REMOVE(&dispatcher->waiting, submission, link);
        send_to(dispatcher, server, submission, now);
    }
}

// True, with the cause, when waiting cannot help. A server that is down is judged by its last hello.
static bool no_server_can_take(const struct dispatcher *dispatcher, const struct submission *submission,
                               struct outcome *cause)
{
    const struct server *known = NULL, *mismatched = NULL;
    FOR_EACH_SERVER(server, dispatcher->servers) {
        if (server_is_mismatched(server))
            mismatched = server;
        else if (balance_fits(server, submission))
            return false;
        else if (server->max_frame_bytes)
            known = server;
    }
    feature_set lacking = known ? server_lacks(known, submission->features) : 0;
    if (lacking)
        outcome_set(cause, GBTS_ERROR_OPTION, "the request needs the feature '%s', which %s lacks: use a newer gbtsd",
                    features_first_name(lacking), known->endpoint);
    else if (known)
        outcome_set(cause, GBTS_ERROR_TOO_LARGE,
                    "the request has %" PRIu32 " events in %zu bytes, and %s takes at most %" PRIu32
                    " events in %" PRIu64 " bytes: send fewer events at once",
                    submission->event_count, submission->compact_size, known->endpoint, known->max_events,
                    known->max_frame_bytes);
    else if (mismatched)
        *cause = mismatched->state;
    return known || mismatched;
}

void dispatch_review(struct dispatcher *dispatcher)
{
    struct outcome cause;
    for (struct submission *submission = TAILQ_FIRST(&dispatcher->waiting), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        if (no_server_can_take(dispatcher, submission, &cause))
            fail_unsent(dispatcher, &dispatcher->waiting, submission, &cause);
    }
}

void dispatch_add(struct dispatcher *dispatcher, struct submission *submission, struct server *server)
{
    struct outcome cause;
    if (!server && no_server_can_take(dispatcher, submission, &cause)) {
        fail(dispatcher, submission, &cause);
        free(submission);
        return;
    }
    TAILQ_INSERT_TAIL(server ? &server->inquiries : &dispatcher->waiting, submission, link);
    dispatcher->next_expiry = MIN(dispatcher->next_expiry, submission->deadline);
    if (dispatcher->next_expiry < dispatcher->wake_time)
        dispatch_wake_thread(dispatcher);
    dispatch_run(dispatcher);
}

static void explain_wait(const struct server *servers, size_t count, const struct submission *submission,
                         struct outcome *cause)
{
    const struct outcome *last_try = &submission->reply->outcome;
    if (last_try->code != GBTS_OK) {
        outcome_set(cause, last_try->code, "no other try ended within %d ms; the last: %s", submission->timeout_ms,
                    last_try->message);
        return;
    }
    const struct server *reported = servers;
    for (size_t i = 0; i < count; i++) {
        if (servers[i].state.code == GBTS_OK) {
            outcome_set(cause, GBTS_ERROR_TIMEOUT, "no server had room for the request within %d ms",
                        submission->timeout_ms);
            return;
        }
        if (servers[i].state.code != GBTS_ERROR_NO_SERVER)
            reported = &servers[i];
    }
    outcome_set(cause, GBTS_ERROR_NO_SERVER, "no server took the request within %d ms: %s", submission->timeout_ms,
                reported->state.message);
}

// `servers` are those for which the list waits.
static void expire_unsent(struct dispatcher *dispatcher, struct submission_list *list, const struct server *servers,
                          size_t count, int64_t now)
{
    for (struct submission *submission = TAILQ_FIRST(list), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        if (submission->deadline > now) {
            dispatcher->next_expiry = MIN(dispatcher->next_expiry, submission->deadline);
            continue;
        }
        struct outcome cause;
        explain_wait(servers, count, submission, &cause);
        fail_unsent(dispatcher, list, submission, &cause);
    }
}

static void expire_sent(struct dispatcher *dispatcher, struct server *server, int64_t now)
{
    for (struct submission *submission = TAILQ_FIRST(&server->sent), *next; submission; submission = next) {
        next = TAILQ_NEXT(submission, link);
        if (submission->deadline <= now && !submission->reply) {
            leave_server(dispatcher, server, submission, false);
            continue;
        }
        if (submission->deadline <= now) {
            struct outcome cause;
            outcome_set(&cause, GBTS_ERROR_TIMEOUT, "%s did not reply within %d ms", server->endpoint,
                        submission->timeout_ms);
            fail(dispatcher, submission, &cause);
            // Its credit comes back with the late reply or, should there be none, after this much longer.
            submission->deadline = now + dispatcher->settings->silence_ms;
        }
        dispatcher->next_expiry = MIN(dispatcher->next_expiry, submission->deadline);
    }
}

void dispatch_expire(struct dispatcher *dispatcher, int64_t now)
{
    dispatcher->next_expiry = NEVER;
    expire_unsent(dispatcher, &dispatcher->waiting, dispatcher->servers->items, dispatcher->servers->count, now);
    FOR_EACH_SERVER(server, dispatcher->servers) {
        expire_unsent(dispatcher, &server->inquiries, server, 1, now);
        expire_sent(dispatcher, server, now);
    }
}

void dispatch_take_reply(struct dispatcher *dispatcher, struct server *server, const Gbts__ReplyHeader *header,
                         struct frames *frames)
{
    struct submission *submission = TAILQ_FIRST(&server->sent);
    while (submission && submission->id != header->request_id)
        submission = TAILQ_NEXT(submission, link);
    if (!submission)
        return;
    bool again = false;
    if (!submission->is_inquiry)
        balance_note_reply(server, header, clock_now());
    if (submission->reply && submission->is_inquiry)
        reply_take_frames(submission->reply, header, frames);
    else if (submission->reply)
        again = retry_after_reply(dispatcher->settings, dispatcher->servers, server, submission, header, frames);
    leave_server(dispatcher, server, submission, again);
}

void dispatch_recall(struct dispatcher *dispatcher, struct server *server, const struct outcome *cause)
{
    // From the last, so that they keep their order at the head of the waiting ones.
    for (struct submission *submission = TAILQ_LAST(&server->sent, submission_list), *before; submission;
         submission = before) {
        before = TAILQ_PREV(submission, submission_list, link);
        bool again = false;
        if (submission->reply && !submission->is_inquiry && cause->code == GBTS_ERROR_LOST)
            again = retry_after_failure(dispatcher->settings, server, submission, cause);
        else
            fail(dispatcher, submission, cause);
        leave_server(dispatcher, server, submission, again);
    }
}

void dispatch_close(struct dispatcher *dispatcher)
{
    struct outcome cause;
    outcome_set(&cause, GBTS_ERROR_CLOSED, "the client was disconnected");
    FOR_EACH_SERVER(server, dispatcher->servers) {
        dispatch_recall(dispatcher, server, &cause);
        fail_list(dispatcher, &server->inquiries, &cause);
        server->state = cause;
    }
    fail_list(dispatcher, &dispatcher->waiting, &cause);
}
