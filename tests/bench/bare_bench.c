// What ZeroMQ alone can do: the load of `gbtsctl bench` on the daemon's socket, with nothing packed, copied or
// computed. The server is a child process. Each client has a thread and a context, as a client of the library has.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#include "client/cli/bench/figures.h"
#include "client/cli/message.h"
#include "client/cli/output.h"
#include "kernels/device/clock.h"
#include "proto/support/frame_memory.h"
#include "server/transport/listener.h"

enum {
    TIMEOUT_MS = 10000
};

// A message is the time of its sending, which the reply repeats, and then a body.
struct exchange {
    struct load_options load;
    uint64_t request_bytes, reply_bytes, io_threads;
    bool as_json;

    char *body; // lent to ZeroMQ for every message
    struct endpoint endpoint;
    double start, end; // of the rounds
    struct samples samples;
};

struct sender {
    struct exchange *exchange;
    pthread_t thread;
    int error;
};

static double seconds_now(void)
{
    return (double)host_clock_ns() / 1e9;
}

static bool send_message(void *socket, double sent_at, const char *body, size_t size)
{
    return zmq_send(socket, &sent_at, sizeof sent_at, ZMQ_SNDMORE) >= 0 && zmq_send_const(socket, body, size, 0) >= 0;
}

// The body is received in full, and none of it is copied.
static bool receive_message(void *socket, double *sent_at, size_t size)
{
    char none;
    errno = EPROTO;
    return zmq_recv(socket, sent_at, sizeof *sent_at, 0) == sizeof *sent_at &&
           zmq_recv(socket, &none, 0, 0) == (int)size;
}

static bool answer(const struct exchange *exchange, void *socket)
{
    char peer[256];
    double sent_at;
    int size = zmq_recv(socket, peer, sizeof peer, 0);
    return size >= 0 && receive_message(socket, &sent_at, exchange->request_bytes) &&
           zmq_send(socket, peer, (size_t)size, ZMQ_SNDMORE) >= 0 &&
           send_message(socket, sent_at, exchange->body, exchange->reply_bytes);
}

// Writes its endpoint to the pipe, and answers until it is killed.
static int serve(const struct exchange *exchange, int to_parent)
{
    struct settings settings = {.io_threads = (uint32_t)exchange->io_threads,
                                .read_ahead = 64,
                                .listen = {.count = 1, .items = {"tcp://127.0.0.1:*"}}};
    struct listener listener = {0};
    struct failure failure;
    if (!listener_create(&listener, &settings, INT32_MAX, &failure) || !listener_bind(&listener, &settings, &failure))
        return message_error("%s", failure.message);
    if (write(to_parent, listener.endpoints, sizeof *listener.endpoints) != sizeof *listener.endpoints)
        return message_error("cannot tell the endpoint: %s", strerror(errno));
    while (answer(exchange, listener.socket))
        continue;
    return message_error("the server cannot go on: %s", zmq_strerror(errno));
}

static bool keep_in_flight(struct exchange *exchange, void *socket)
{
    for (uint64_t i = 0; i < exchange->load.in_flight; i++)
        if (!send_message(socket, seconds_now(), exchange->body, exchange->request_bytes))
            return false;
    for (uint64_t in_flight = exchange->load.in_flight; in_flight > 0;) {
        double sent_at;
        if (!receive_message(socket, &sent_at, exchange->reply_bytes))
            return false;
        double now = seconds_now();
        exchange->samples.requests++;
        if (now >= exchange->end)
            in_flight--;
        else if (!send_message(socket, now, exchange->body, exchange->request_bytes))
            return false;
        struct sample sample = {
            .values[SAMPLE_LATENCY_MS] = (float)((now - sent_at) * 1e3),
            .values[SAMPLE_SENT_BYTES] = (float)exchange->request_bytes,
            .values[SAMPLE_RECEIVED_BYTES] = (float)exchange->reply_bytes,
        };
        if (round_at(&exchange->load, now - exchange->start, &sample.round) &&
            !samples_add(&exchange->samples, &sample))
            return false;
    }
    return true;
}

static bool set_option(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static void *run_sender(void *argument)
{
    struct sender *sender = argument;
    void *context = zmq_ctx_new(), *socket = context ? zmq_socket(context, ZMQ_DEALER) : NULL;
    bool done = socket && set_option(socket, ZMQ_LINGER, 0) && set_option(socket, ZMQ_SNDHWM, 0) &&
                set_option(socket, ZMQ_RCVTIMEO, TIMEOUT_MS) &&
                zmq_connect(socket, sender->exchange->endpoint.name) == 0 && keep_in_flight(sender->exchange, socket);
    sender->error = done ? 0 : errno;
    if (socket)
        zmq_close(socket);
    if (context)
        zmq_ctx_term(context);
    return NULL;
}

static int run_senders(struct exchange *exchange)
{
    const struct load_options *load = &exchange->load;
    struct sender *senders = calloc(load->clients, sizeof *senders);
    if (!senders)
        return message_error("out of memory");
    exchange->start = seconds_now() + load->warm_up;
    exchange->end = exchange->start + load->duration * (double)load->rounds;
    int error = 0;
    size_t started = 0;
    while (started < load->clients && !error) {
        senders[started].exchange = exchange;
        error = pthread_create(&senders[started].thread, NULL, run_sender, &senders[started]);
        started += !error;
    }
    for (size_t i = 0; i < started; i++) {
        pthread_join(senders[i].thread, NULL);
        error = error ? error : senders[i].error;
    }
    free(senders);
    return error ? message_error("a client failed: %s", zmq_strerror(error)) : EXIT_DONE;
}

static double processor_seconds(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

// Once the server has ended.
static int write_report(struct exchange *exchange)
{
    if (exchange->samples.count == 0)
        return message_error("no reply came during the rounds; try a longer --duration");
    struct report report = {0};
    figures_report(&report, &exchange->samples, &exchange->load, 1);
    double requests = (double)exchange->samples.requests;
    figures_report_processor(&report, "daemon_processor_us", processor_seconds(RUSAGE_CHILDREN), requests);
    figures_report_processor(&report, "client_processor_us", processor_seconds(RUSAGE_SELF), requests);
    struct output output;
    output_open(&output, NULL);
    bool written = report_write(&report, output.file, exchange->as_json);
    return output_close(&output) && written ? EXIT_DONE : EXIT_BAD_INPUT;
}

static int run(struct exchange *exchange)
{
    int ends[2];
    pid_t server = pipe(ends) == 0 ? fork() : -1;
    if (server < 0)
        return message_error("cannot start the server: %s", strerror(errno));
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        _exit(serve(exchange, ends[1]));
    }
    close(ends[1]);
    bool listens = read(ends[0], &exchange->endpoint, sizeof exchange->endpoint) == sizeof exchange->endpoint;
    close(ends[0]);
    int status = listens ? run_senders(exchange) : EXIT_BAD_INPUT;
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
    return status == EXIT_DONE ? write_report(exchange) : status;
}

int main(int argc, char **argv)
{
    struct exchange exchange = {.load = LOAD_DEFAULTS, .samples = SAMPLES_EMPTY};
    const struct command_option options[] = {
        {"request-bytes", "N", "as gbtsctl bench reports them", .required = true, .integer = &exchange.request_bytes,
         .min = 1, .max = 1 << 30},
        {"reply-bytes", "N", "likewise", .required = true, .integer = &exchange.reply_bytes, .min = 1, .max = 1 << 30},
        LOAD_OPTIONS(exchange.load),
        {"io-threads", "N", "of the server; 0: as gbtsd chooses", .integer = &exchange.io_threads, .max = 64},
        {"json", NULL, "write the figures as one line of JSON", .flag = &exchange.as_json},
    };
    const struct command_syntax syntax = {
        .name = "bare-bench",
        .description = "Times a bare ZeroMQ exchange over loopback TCP. Each request counts as one event.",
        .example = "gbts-bare-bench --request-bytes 1170000 --reply-bytes 200000 --clients 8",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    int status;
    if (!options_parse(&syntax, argc, argv, NULL, &status))
        return status;
    keep_freed_memory();
    size_t size = exchange.request_bytes > exchange.reply_bytes ? exchange.request_bytes : exchange.reply_bytes;
    exchange.body = malloc(size);
    if (!exchange.body)
        return message_error("out of memory");
    // Pages that were never written are all one page, which is cheaper to read.
    memset(exchange.body, 1, size);
    status = run(&exchange);
    samples_free(&exchange.samples);
    free(exchange.body);
    return status;
}
