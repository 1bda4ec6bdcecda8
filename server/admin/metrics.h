// The daemon's status in Prometheus's text format.
#ifndef GBTS_SERVER_ADMIN_METRICS_H
#define GBTS_SERVER_ADMIN_METRICS_H

#include <stdio.h>

#include "server/core/status.h"

// The caller checks the stream for errors.
void metrics_write(FILE *stream, const struct status *status);

#endif
