// The linker's --wrap sends the daemon's calls of engine_run here.
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "kernels/engine.h"
#include "tests/service/daemon/held.h"

__typeof__(engine_run) real_run __asm__("__real_engine_run");
__typeof__(engine_run) gated_run __asm__("__wrap_engine_run");

static sem_t gate;
static atomic_bool fault_wanted;
static atomic_uint batches_held;

static void open_gate(int signal_number)
{
    if (signal_number == SIGNAL_FAULT)
        fault_wanted = true;
    sem_post(&gate);
}

__attribute__((constructor)) static void set_up_gate(void)
{
    sem_init(&gate, 0, 0);
    struct sigaction action = {.sa_handler = open_gate, .sa_flags = SA_RESTART};
    sigaction(SIGNAL_RELEASE, &action, NULL);
    sigaction(SIGNAL_FAULT, &action, NULL);
}

bool gated_run(struct engine_slot *slot, const struct engine_event *events, size_t count, struct engine_result *results,
               struct engine_timing *timing, struct engine_error *error)
{
    float min_pt = events[0].options->min_pt;
    if (min_pt == ENDLESS_MIN_PT) {
        fprintf(stderr, HELD_LINE, ++batches_held);
        while (!__atomic_load_n(events[0].stop, __ATOMIC_RELAXED))
            usleep(1000);
    }
    if (min_pt == HELD_MIN_PT || (min_pt == COSTLY_HELD_MIN_PT && events[0].effort != ENGINE_CHEAP_ONLY)) {
        fprintf(stderr, HELD_LINE, ++batches_held);
        while (sem_wait(&gate) != 0)
            continue;
        if (atomic_exchange(&fault_wanted, false)) {
            *error = (struct engine_error){FAULT_CAUSE};
            return false;
        }
    }
    for (int pass = 0; min_pt == LONG_MIN_PT && pass < 100; pass++) {
        if (!real_run(slot, events, count, results, timing, error))
            return false;
        usleep(20000);
    }
    return real_run(slot, events, count, results, timing, error);
}
