// gbtsd_held is the daemon with a gate before the real engine. It lets a test keep slots busy for as long as it likes,
// so no test of queues depends on how fast anything runs.
#ifndef GBTS_TESTS_SERVICE_DAEMON_HELD_H
#define GBTS_TESTS_SERVICE_DAEMON_HELD_H

#include <signal.h>

// A batch whose first event has this pT floor waits at the gate.
#define HELD_MIN_PT 901.0F
// The line that the n-th such batch writes.
#define HELD_LINE "holding batch %u\n"
// A batch with this floor is run again and again for two seconds, as one of very many events would be.
#define LONG_MIN_PT 902.0F
// With this floor, only the run of an event that has proved costly waits at the gate.
#define COSTLY_HELD_MIN_PT 903.0F
// A batch with this floor writes HELD_LINE too, but goes on when it is told to stop, and not before.
#define ENDLESS_MIN_PT 904.0F
// Lets one batch through.
#define SIGNAL_RELEASE SIGUSR1
// Makes one batch fail as if the device had.
#define SIGNAL_FAULT SIGUSR2
#define FAULT_CAUSE "a fault that the test asked for"

#endif
