// The time for measuring spans, which setting the date does not move.
#ifndef GBTS_CLIENT_CLI_CLOCK_H
#define GBTS_CLIENT_CLI_CLOCK_H

// On CLOCK_MONOTONIC.
double monotonic_seconds(void);

#endif
