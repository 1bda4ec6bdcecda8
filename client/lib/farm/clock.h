// Times are milliseconds of the monotonic clock.
#ifndef GBTS_CLIENT_LIB_FARM_CLOCK_H
#define GBTS_CLIENT_LIB_FARM_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

int64_t clock_now(void);
int64_t clock_deadline(int timeout_ms);
// Doubles *ms, which starts at 0, and gives a random wait from half of it to all: clients must not act in step.
int64_t clock_back_off(int64_t *ms, int64_t first_ms, int64_t longest_ms);
// False once the deadline has passed.
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline);

#endif
