#include "tests/bench/farm/crowd.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "client/cli/clock.h"
#include "client/cli/message.h"
#include "client/toolkit/files/array.h"

struct ticket {
    const struct known_request *known; // NULL once it has ended
    double due, sent;
};

struct sender {
    struct crowd *crowd;
    void *connection;
    pthread_t thread;
    struct random random;
    struct ticket *tickets; // a request's tag is its index here
    size_t ticket_count, ticket_capacity, in_flight;
    bool served;
};

static const struct connection_kind *connection_kind(const struct crowd *crowd)
{
    return crowd->options.bare ? &bare_connection : &library_connection;
}

// Only the first failure is told: the others are most likely its consequences.
static void stop(struct crowd *crowd, const char *what, const char *cause)
{
    if (!atomic_exchange(&crowd->failed, true))
        message_error("%s%s%s", what, *cause ? ": " : "", cause);
}

static bool is_sending(struct crowd *crowd, double due)
{
    return !crowd->failed && due < crowd->end && (!crowd->options.events || crowd->events_sent < crowd->options.events);
}

static void send_one(struct sender *sender, double due)
{
    struct crowd *crowd = sender->crowd;
    struct ticket ticket = {request_mix_pick(crowd->mix, &sender->random), due, monotonic_seconds()};
    size_t tag = sender->ticket_count;
    int code = GBTS_ERROR_NO_MEMORY;
    if (ARRAY_PUSH(sender->tickets, sender->ticket_count, sender->ticket_capacity, ticket))
        code =
            connection_kind(crowd)->send(sender->connection, ticket.known, tag, milliseconds(crowd->session->timeout));
    if (code != GBTS_OK) {
        stop(crowd, "cannot submit", gbts_strerror(code));
        return;
    }
    sender->in_flight++;
    crowd->events_sent += ticket.known->event_count;
}

static void record(struct crowd *crowd, struct ending *ending, double due, double now)
{
    double latency_ms = (now - due) * 1e3;
    if (due >= crowd->start) {
        crowd->due++;
        crowd->prompt += ending->outcome == OUTCOME_RIGHT && latency_ms <= crowd->options.prompt_ms;
    }
    ending->sample.values[SAMPLE_LATENCY_MS] = (float)latency_ms;
    if (ending->outcome > OUTCOME_BUSY || !round_at(&crowd->options.load, now - crowd->start, &ending->sample.round))
        return;
    if (!samples_add(ending->outcome == OUTCOME_RIGHT ? &crowd->right : &crowd->busy, &ending->sample))
        stop(crowd, OUT_OF_MEMORY, "");
}

static void trace(const struct sender *sender, const struct ticket *ticket, const struct ending *ending, double now)
{
    static const char *const names[OUTCOMES] = {"right", "busy", "late", "lost", "wrong"};
    const struct crowd *crowd = sender->crowd;
    const float *values = ending->sample.values;
    fprintf(crowd->options.trace, "%td,%s,%.3f,%.3f,%.3f,%.3f,%.3f,%.3f\n", sender - crowd->senders,
            names[ending->outcome], (ticket->due - crowd->start) * 1e3, (ticket->sent - crowd->start) * 1e3,
            (now - crowd->start) * 1e3, values[SAMPLE_QUEUE_MS], values[SAMPLE_COPY_MS], values[SAMPLE_COMPUTE_MS]);
}

// Takes one reply, if it comes within that time.
static bool collect(struct sender *sender, double seconds)
{
    struct crowd *crowd = sender->crowd;
    size_t tag;
    if (!connection_kind(crowd)->await(sender->connection, seconds, &tag))
        return false;
    double now = monotonic_seconds();
    if (tag >= sender->ticket_count || !sender->tickets[tag].known) {
        stop(crowd, "a reply came that no request waits for", "");
        return true;
    }
    struct ticket ticket = sender->tickets[tag];
    sender->tickets[tag].known = NULL;
    sender->in_flight--;
    struct ending ending = {0};
    connection_kind(crowd)->judge(sender->connection, crowd->mix, ticket.known, &ending);
    if (ending.outcome == OUTCOME_WRONG)
        stop(crowd, "a reply differs from what its events got alone", ending.message);
    crowd->events[ending.outcome] += ticket.known->event_count;
    crowd->bad_events += ending.bad_events;
    sender->served |= ending.outcome == OUTCOME_RIGHT;
    record(crowd, &ending, ticket.due, now);
    if (crowd->options.trace)
        trace(sender, &ticket, &ending, now);
    return true;
}

static void collect_until(struct sender *sender, double time)
{
    do
        collect(sender, time - monotonic_seconds());
    while (monotonic_seconds() < time);
}

// Every request has a deadline, so only a reply that was lost takes twice as long.
static void collect_one(struct sender *sender)
{
    double end = monotonic_seconds() + 2 * sender->crowd->session->timeout;
    while (!collect(sender, end - monotonic_seconds()))
        if (monotonic_seconds() > end) {
            stop(sender->crowd, "a request never ended", "");
            return;
        }
}

static void send_by_the_clock(struct sender *sender)
{
    struct crowd *crowd = sender->crowd;
    double interval = (double)crowd->options.load.clients / crowd->options.rate;
    double due = crowd->start - crowd->options.load.warm_up;
    for (;;) {
        due += interval * (crowd->options.regular ? 1 : random_gamma(&sender->random, 1));
        if (!is_sending(crowd, due))
            return;
        collect_until(sender, due);
        send_one(sender, due);
    }
}

static void send_as_replies_come(struct sender *sender)
{
    while (is_sending(sender->crowd, monotonic_seconds())) {
        if (sender->in_flight < sender->crowd->options.load.in_flight)
            send_one(sender, monotonic_seconds());
        else
            collect_one(sender);
    }
}

static void *run_sender(void *argument)
{
    struct sender *sender = argument;
    if (sender->crowd->options.rate > 0)
        send_by_the_clock(sender);
    else
        send_as_replies_come(sender);
    while (sender->in_flight > 0 && !sender->crowd->failed)
        collect_one(sender);
    collect(sender, 0); // any reply now is one too many
    return NULL;
}

bool crowd_connect(struct crowd *crowd)
{
    // Each client takes about ten descriptors. If the limit stays, connecting says so.
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    crowd->right = (struct samples)SAMPLES_EMPTY;
    crowd->busy = (struct samples)SAMPLES_EMPTY;
    crowd->senders = calloc(crowd->options.load.clients, sizeof *crowd->senders);
    if (!crowd->senders)
        return !message_error(OUT_OF_MEMORY);
    for (size_t i = 0; i < crowd->options.load.clients; i++) {
        crowd->senders[i] = (struct sender){.crowd = crowd, .random = random_stream(1, i)};
        char message[GBTS_MESSAGE_BYTES];
        if (!(crowd->senders[i].connection = connection_kind(crowd)->open(crowd->session, message)))
            return !message_error("client %zu: %s", i, message);
    }
    return true;
}

bool crowd_run(struct crowd *crowd)
{
    const struct load_options *load = &crowd->options.load;
    double began = monotonic_seconds();
    crowd->start = began + load->warm_up;
    crowd->end = crowd->start + load->duration * (double)load->rounds;
    size_t started = 0;
    for (; started < load->clients; started++) {
        int error = pthread_create(&crowd->senders[started].thread, NULL, run_sender, &crowd->senders[started]);
        if (error) {
            stop(crowd, "cannot start a thread", strerror(error));
            break;
        }
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(crowd->senders[i].thread, NULL);
        crowd->clients_served += crowd->senders[i].served;
    }
    crowd->seconds = monotonic_seconds() - began;
    return !crowd->failed;
}

void crowd_free(struct crowd *crowd)
{
    for (size_t i = 0; crowd->senders && i < crowd->options.load.clients; i++) {
        if (crowd->senders[i].connection)
            connection_kind(crowd)->close(crowd->senders[i].connection);
        free(crowd->senders[i].tickets);
    }
    free(crowd->senders);
    samples_free(&crowd->right);
    samples_free(&crowd->busy);
}
