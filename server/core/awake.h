// Waking a thread on an idle processor takes tens of microseconds, and a request passes through five such wake-ups. So
// while requests come one at a time, the few threads that serve them wait by spinning. All of this is safe from any
// thread.
#ifndef GBTS_SERVER_CORE_AWAKE_H
#define GBTS_SERVER_CORE_AWAKE_H

#include <stdbool.h>
#include <stdint.h>

// For how long after a request has come or gone. Until this is called, nothing spins.
void awake_set_time(uint32_t microseconds);
// Whenever their number changes.
void awake_note_requests(bool are_several);
// A request is on its way in.
void awake_renew(void);
// Spins until is_ready says so, which is then the result, or until spinning is over. `most_ms` is negative for no
// limit. Otherwise it is lowered by the time spent.
bool awake_spin(bool (*is_ready)(void *context), void *context, int *most_ms);

#endif
