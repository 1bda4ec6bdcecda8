#include "client/cli/watch/watch.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "client/cli/clock.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "client/cli/watch/display.h"

struct target {
    struct session_options session; // with this server alone
    gbts_client *client;            // NULL while it is down
    int code;
    char message[GBTS_MESSAGE_BYTES];
    struct snapshot last;
    struct reading reading;
};

static int ask(struct target *target)
{
    gbts_reply *reply;
    double asked = monotonic_seconds();
    int code = gbts_status(target->client, 0, milliseconds(target->session.connect_timeout), &reply);
    if (code == GBTS_OK) {
        struct snapshot now = snapshot_of(reply, asked, monotonic_seconds());
        target->reading = reading_between(&target->last, &now);
        target->last = now;
    } else {
        snprintf(target->message, sizeof target->message, "%s",
                 reply ? gbts_reply_message(reply) : gbts_strerror(code));
    }
    // A new process may have another module table, and a client keeps its own for life.
    if (code != GBTS_OK || target->reading.has_restarted) {
        gbts_client_destroy(target->client);
        target->client = NULL;
    }
    gbts_reply_destroy(reply);
    return code;
}

static void *poll_one(void *context)
{
    struct target *target = context;
    target->code = target->client ? GBTS_OK : session_try(&target->session, &target->client, target->message);
    if (target->code == GBTS_OK)
        target->code = ask(target);
    target->reading.server = target->session.servers.items[0];
    target->reading.error = target->code == GBTS_OK ? NULL : target->message;
    return NULL;
}

// All at once, so that the waits for silent servers do not add up.
static void poll_all(struct target *targets, size_t count, struct reading *readings)
{
    pthread_t threads[TEXT_LIST_CAPACITY];
    bool is_started[TEXT_LIST_CAPACITY];
    for (size_t i = 0; i < count; i++)
        is_started[i] = pthread_create(&threads[i], NULL, poll_one, &targets[i]) == 0;
    for (size_t i = 0; i < count; i++) {
        if (is_started[i])
            pthread_join(threads[i], NULL);
        else
            poll_one(&targets[i]);
        readings[i] = targets[i].reading;
    }
}

// Nothing needs undoing, and a poll that waits for a silent server cannot be woken. Each report leaves in one write.
static void end_at_once(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_DONE);
}

static void sleep_until(double time)
{
    struct timespec until = {(time_t)time, (long)(fmod(time, 1) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static int report_often(const struct watch *watch, struct target *targets, size_t count, FILE *file)
{
    struct display display = {.file = file, .as_json = watch->as_json};
    struct reading readings[TEXT_LIST_CAPACITY];
    double next = monotonic_seconds();
    poll_all(targets, count, readings);
    for (size_t i = 0; i < count; i++) // no wait will mend these
        if (targets[i].code == GBTS_ERROR_ARGUMENT || targets[i].code == GBTS_ERROR_KEY)
            return session_report("status", targets[i].code, targets[i].message);
    bool ok = !display_is_table(&display, count) || display_write(&display, readings, count);
    for (uint64_t done = 0; ok && (watch->count == 0 || done < watch->count); done++) {
        next = fmax(next + watch->interval, monotonic_seconds());
        sleep_until(next);
        poll_all(targets, count, readings);
        ok = display_write(&display, readings, count);
    }
    for (size_t i = 0; ok && i < count; i++)
        if (readings[i].error)
            return EXIT_NO_SERVER;
    return ok ? EXIT_DONE : EXIT_BAD_INPUT;
}

int watch_run(const struct watch *watch, const struct session_options *session)
{
    static char buffer[1 << 16]; // holds a report of the most servers
    struct target targets[TEXT_LIST_CAPACITY];
    size_t count = session->servers.count;
    for (size_t i = 0; i < count; i++) {
        targets[i] = (struct target){.session = *session};
        targets[i].session.servers = (struct text_list){1, {session->servers.items[i]}};
    }
    struct output output;
    output_open(&output, NULL);
    setvbuf(output.file, buffer, _IOFBF, sizeof buffer);
    signal(SIGINT, end_at_once);
    signal(SIGTERM, end_at_once);
    int status = report_often(watch, targets, count, output.file);
    for (size_t i = 0; i < count; i++)
        gbts_client_destroy(targets[i].client);
    return output_close(&output) ? status : EXIT_BAD_INPUT;
}
