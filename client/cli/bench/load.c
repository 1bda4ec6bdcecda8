#include "client/cli/bench/load.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/clock.h"
#include "client/cli/message.h"
#include "client/cli/progress.h"

enum {
    PROGRESS_US = 100000
};

struct load {
    const struct load_options *options;
    const struct session_options *session;
    const struct workload *workload;
    double start, end; // of the rounds
    atomic_bool failed;
    struct samples *samples;
};

struct sender {
    struct load *load;
    gbts_client *client;
    gbts_request *request; // refilled for each sending, unless the workload is packed once
    pthread_t thread;
    double *sent_at; // one for each request in flight, whose tag points to it
    int status;
};

// Only the first failure is reported: later ones most likely have the same cause.
static void stop(struct sender *sender, int code, const char *cause)
{
    if (atomic_exchange(&sender->load->failed, true))
        return;
    message_error("%s%s%s", gbts_strerror(code), *cause ? ": " : "", cause);
    sender->status = session_judge(sender->load->session, sender->client, code);
}

// False when there is no more to send.
static bool send_next(struct sender *sender, double *sent_at)
{
    struct load *load = sender->load;
    *sent_at = monotonic_seconds();
    if (load->failed || *sent_at >= load->end)
        return false;
    const struct workload *workload = load->workload;
    size_t number = load->samples->requests++ % workload->request_count;
    int code = sender->request ? workload_fill(workload, number, sender->request) : GBTS_OK;
    if (code == GBTS_OK)
        code = gbts_submit(sender->client, sender->request ? sender->request : workload->requests[number],
                           milliseconds(load->session->timeout), sent_at);
    if (code != GBTS_OK)
        stop(sender, code, "");
    return code == GBTS_OK;
}

static void record(struct sender *sender, const gbts_reply *reply, double now, double latency)
{
    struct load *load = sender->load;
    uint32_t round;
    if (!round_at(load->options, now - load->start, &round))
        return;
    uint64_t busy = gbts_reply_get(reply, GBTS_REPLY_BUSY_REPLIES);
    if (busy > 0)
        load->samples->busy += busy;
    if (gbts_reply_code(reply) == GBTS_ERROR_BUSY)
        return;
    struct sample sample = {
        .round = round,
        .values[SAMPLE_LATENCY_MS] = (float)(latency * 1e3),
        .values[SAMPLE_QUEUE_MS] = (float)gbts_reply_get(reply, GBTS_REPLY_QUEUE_US) / 1e3F,
        .values[SAMPLE_COPY_MS] = (float)gbts_reply_get(reply, GBTS_REPLY_COPY_US) / 1e3F,
        .values[SAMPLE_COMPUTE_MS] = (float)gbts_reply_get(reply, GBTS_REPLY_COMPUTE_US) / 1e3F,
        .values[SAMPLE_SENT_BYTES] = (float)gbts_reply_get(reply, GBTS_REPLY_SENT_BYTES),
        .values[SAMPLE_RECEIVED_BYTES] = (float)gbts_reply_get(reply, GBTS_REPLY_RECEIVED_BYTES),
    };
    bool kept = samples_add(load->samples, &sample);
    const char *stage;
    double us;
    for (size_t i = 0; kept && (stage = gbts_reply_stage(reply, i, &us)); i++)
        kept = samples_add_stage(load->samples, stage, us / 1e3);
    if (!kept)
        stop(sender, GBTS_ERROR_NO_MEMORY, "");
}

static void check(struct sender *sender, const gbts_reply *reply)
{
    int code = gbts_reply_code(reply);
    if (code != GBTS_OK && code != GBTS_ERROR_BUSY)
        stop(sender, code, gbts_reply_message(reply));
    for (size_t i = 0; code == GBTS_OK && i < gbts_reply_event_count(reply); i++) {
        const gbts_result *result = gbts_reply_event(reply, i);
        if (workload_confirms(sender->load->workload, result))
            continue;
        char cause[GBTS_MESSAGE_BYTES];
        snprintf(cause, sizeof cause, "the result of event %" PRIu64 " from %s differs from its first",
                 gbts_result_event_id(result),
                 session_endpoint(sender->load->session, gbts_reply_get(reply, GBTS_REPLY_SERVER)));
        stop(sender, GBTS_ERROR_BAD_REPLY, cause);
    }
}

static void *send_and_collect(void *argument)
{
    struct sender *sender = argument;
    size_t in_flight = 0;
    while (in_flight < sender->load->options->in_flight && send_next(sender, &sender->sent_at[in_flight]))
        in_flight++;
    gbts_reply *reply;
    while (in_flight > 0 && !sender->load->failed && gbts_collect(sender->client, GBTS_FOREVER, &reply) == GBTS_OK) {
        double *sent_at = gbts_reply_tag(reply);
        double now = monotonic_seconds(), latency = now - *sent_at;
        // The next request leaves first, so that checking does not lighten the load.
        in_flight -= !send_next(sender, sent_at);
        check(sender, reply);
        record(sender, reply, now, latency);
        gbts_reply_destroy(reply);
    }
    return NULL;
}

static int connect_senders(struct load *load, struct sender *senders)
{
    for (size_t i = 0; i < load->options->clients; i++) {
        struct sender *sender = &senders[i];
        *sender = (struct sender){.load = load, .sent_at = calloc(load->options->in_flight, sizeof *sender->sent_at)};
        if (!sender->sent_at)
            return message_error("out of memory");
        char message[GBTS_MESSAGE_BYTES];
        int code = session_try(load->session, &sender->client, message);
        if (code != GBTS_OK)
            return session_report("bench", code, message);
        if (load->workload->options->packing != PACK_ONCE)
            code = workload_start_request(load->workload, sender->client, &sender->request);
        if (code != GBTS_OK)
            return message_error("cannot make a request: %s", gbts_strerror(code));
    }
    return EXIT_DONE;
}

// Off a terminal it returns at once, and takes no time from the senders.
static void show_progress(const struct load *load)
{
    double begin = load->start - load->options->warm_up;
    struct progress progress;
    progress_begin(&progress, "seconds", (size_t)ceil(load->end - begin));
    for (size_t seconds = 0; progress.is_shown && !load->failed && monotonic_seconds() < load->end;) {
        if (monotonic_seconds() - begin >= (double)seconds + 1)
            progress_step(&progress, ++seconds);
        usleep(PROGRESS_US);
    }
    progress_end(&progress);
}

static int run_senders(struct load *load, struct sender *senders)
{
    load->start = monotonic_seconds() + load->options->warm_up;
    load->end = load->start + load->options->duration * (double)load->options->rounds;
    int status = EXIT_DONE;
    size_t started = 0;
    for (; started < load->options->clients; started++) {
        int error = pthread_create(&senders[started].thread, NULL, send_and_collect, &senders[started]);
        if (error) {
            load->failed = true;
            status = message_error("cannot start a thread: %s", strerror(error));
            break;
        }
    }
    show_progress(load);
    for (size_t i = 0; i < started; i++) {
        pthread_join(senders[i].thread, NULL);
        if (senders[i].status != EXIT_DONE)
            status = senders[i].status;
    }
    return status;
}

int load_run(const struct load_options *options, const struct session_options *session, const struct workload *workload,
             struct samples *samples)
{
    struct load load = {options, session, workload, .samples = samples};
    struct sender *senders = calloc(options->clients, sizeof *senders);
    if (!senders)
        return message_error("out of memory");
    int status = connect_senders(&load, senders);
    if (status == EXIT_DONE)
        status = run_senders(&load, senders);
    for (size_t i = 0; i < options->clients; i++) {
        gbts_request_destroy(senders[i].request);
        gbts_client_destroy(senders[i].client);
        free(senders[i].sent_at);
    }
    free(senders);
    return status;
}
