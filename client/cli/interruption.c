#include "client/cli/interruption.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/cli/terminal.h"
#include "proto/support/count_of.h"

enum {
    GRACE_SECONDS = 5 // for the event being written: a write to a pipe that nobody reads never ends
};

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};

static _Atomic bool is_held;
static _Atomic int waiting_signal;
static const char *line_start; // takes away a line of progress
static char last_words[128];   // changes only while is_held

// Standard error may be that same pipe.
static void say(const char *text)
{
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) != 1)
        return;
    ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

static void die_of(int signal_number, const char *words)
{
    say(line_start);
    say(words);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], signals[i] == signal_number ? SIG_DFL : SIG_IGN);
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    raise(signal_number);
    _exit(128 + signal_number); // the first process of a container does not die of a signal
}

static void on_end_of_grace(int alarm_signal)
{
    (void)alarm_signal;
    die_of(waiting_signal, "gbtsctl: interrupted, and the output is stuck: it ends in the middle of an event\n");
}

static void on_signal(int signal_number)
{
    if (!is_held)
        die_of(signal_number, last_words);
    if (waiting_signal)
        return;
    waiting_signal = signal_number;
    signal(SIGALRM, on_end_of_grace);
    alarm(GRACE_SECONDS);
}

void interruption_catch(void)
{
    line_start = terminal_can_redraw(STDERR_FILENO) ? TERMINAL_CLEAR_LINE : "";
    interruption_release(0);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, before;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
}

void interruption_hold(void)
{
    is_held = true;
}

void interruption_release(size_t written)
{
    if (written == 0)
        snprintf(last_words, sizeof last_words, "gbtsctl: interrupted: no event was written\n");
    else
        snprintf(last_words, sizeof last_words, "gbtsctl: interrupted: the output ends after %zu whole event%s\n",
                 written, written == 1 ? "" : "s");
    is_held = false;
    if (waiting_signal)
        die_of(waiting_signal, last_words);
}
