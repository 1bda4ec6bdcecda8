// What calibrate tells its user.
#ifndef GBTS_CLIENT_CLI_CALIBRATE_FINDINGS_H
#define GBTS_CLIENT_CLI_CALIBRATE_FINDINGS_H

#include "client/cli/calibrate/iteration.h"
#include "client/toolkit/calibration/faults.h"

struct findings {
    const Gbts__Geometry *geometry;
    size_t events, repeated_events, failed_events, passes;
    struct outcome outcome;
    struct faults faults;
    const char *output;
    uint64_t version; // of that file
};

// Writes a note on each thing that was left alone or is in doubt.
void findings_warn(const struct findings *findings);
// To standard output. Returns an enum exit_status.
int findings_print(const struct findings *findings, bool as_json);

#endif
