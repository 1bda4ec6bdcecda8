// Has SIGINT, SIGTERM and SIGHUP end a command between two events, and never while it writes one. The process says how
// far it got and dies of the signal, as a shell expects. For one thread: those of libgbts take no signals.
#ifndef GBTS_CLIENT_CLI_INTERRUPTION_H
#define GBTS_CLIENT_CLI_INTERRUPTION_H

#include <stddef.h>

// A signal that the process was told to ignore stays ignored.
void interruption_catch(void);

// A signal that comes between these two waits for the second, for some seconds at most. Flush before that.
// `written` counts all whole events.
void interruption_hold(void);
void interruption_release(size_t written);

#endif
