#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "tests/bench/farm/connection.h"

struct library {
    gbts_client *client;
    gbts_reply *reply;
};

bool connection_poll(int descriptor, double seconds)
{
    struct timespec wait = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    return ppoll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, &wait, NULL) > 0;
}

static void library_close(void *connection)
{
    struct library *library = connection;
    gbts_reply_destroy(library->reply);
    gbts_client_destroy(library->client);
    free(library);
}

static void *library_open(const struct session_options *options, char message[GBTS_MESSAGE_BYTES])
{
    struct library *library = calloc(1, sizeof *library);
    if (!library) {
        snprintf(message, GBTS_MESSAGE_BYTES, OUT_OF_MEMORY);
        return NULL;
    }
    struct session_options session = *options;
    session.busy_tries = 1; // a refusal is counted, not sent again
    if (session_try(&session, &library->client, message) == GBTS_OK)
        return library;
    library_close(library);
    return NULL;
}

static int library_send(void *connection, const struct known_request *known, size_t tag, int timeout_ms)
{
    struct library *library = connection;
    return gbts_submit(library->client, known->request, timeout_ms, (void *)tag); // NOLINT(performance-no-int-to-ptr)
}

static bool library_await(void *connection, double seconds, size_t *tag)
{
    struct library *library = connection;
    gbts_reply_destroy(library->reply);
    if (gbts_collect(library->client, 0, &library->reply) != GBTS_OK &&
        !(seconds > 0 && connection_poll(gbts_descriptor(library->client), seconds) &&
          gbts_collect(library->client, 0, &library->reply) == GBTS_OK))
        return false;
    *tag = (size_t)gbts_reply_tag(library->reply);
    return true;
}

static enum request_outcome outcome_of(const struct request_mix *mix, const struct known_request *known,
                                       const gbts_reply *reply)
{
    switch (gbts_reply_code(reply)) {
    case GBTS_ERROR_BUSY:
        return OUTCOME_BUSY;
    case GBTS_ERROR_EXPIRED:
    case GBTS_ERROR_TIMEOUT:
        return OUTCOME_LATE;
    case GBTS_ERROR_NO_SERVER:
    case GBTS_ERROR_LOST:
    case GBTS_ERROR_SHUTTING_DOWN:
    case GBTS_ERROR_DEVICE:
        return OUTCOME_LOST;
    default:
        return request_mix_confirms(mix, known, reply) ? OUTCOME_RIGHT : OUTCOME_WRONG;
    }
}

static void library_judge(void *connection, const struct request_mix *mix, const struct known_request *known,
                          struct ending *ending)
{
    const gbts_reply *reply = ((struct library *)connection)->reply;
    ending->outcome = outcome_of(mix, known, reply);
    snprintf(ending->message, sizeof ending->message, "%s", gbts_reply_message(reply));
    for (size_t i = 0; ending->outcome == OUTCOME_RIGHT && i < known->event_count; i++)
        ending->bad_events += gbts_result_code(gbts_reply_event(reply, i)) != GBTS_OK;
    ending->sample = (struct sample){
        .values[SAMPLE_QUEUE_MS] = (float)gbts_reply_get(reply, GBTS_REPLY_QUEUE_US) / 1e3F,
        .values[SAMPLE_COPY_MS] = (float)gbts_reply_get(reply, GBTS_REPLY_COPY_US) / 1e3F,
        .values[SAMPLE_COMPUTE_MS] = (float)gbts_reply_get(reply, GBTS_REPLY_COMPUTE_US) / 1e3F,
        .values[SAMPLE_SENT_BYTES] = (float)gbts_reply_get(reply, GBTS_REPLY_SENT_BYTES),
        .values[SAMPLE_RECEIVED_BYTES] = (float)gbts_reply_get(reply, GBTS_REPLY_RECEIVED_BYTES),
    };
}

const struct connection_kind library_connection = {library_open, library_send, library_await, library_judge,
                                                   library_close};
