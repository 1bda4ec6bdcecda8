// What gbtsctl geometry tells of the geometry that it has made.
#ifndef GBTS_CLIENT_CLI_COMMANDS_GEOMETRY_REPORT_H
#define GBTS_CLIENT_CLI_COMMANDS_GEOMETRY_REPORT_H

#include "client/cli/detector/acts_detector.h"
#include "client/cli/detector/learn.h"

struct geometry_facts {
    const char *output; // NULL when no file was written
    uint64_t version;

    bool is_of_acts;
    struct acts_findings findings;

    const struct learning *learning; // NULL when nothing was learned
    struct lessons lessons;
    size_t links_before;
};

void geometry_warn_of(const struct acts_findings *findings);
// As lines on standard error, or as JSON on standard output. Returns an enum exit_status.
int geometry_report(const Gbts__Geometry *geometry, const struct geometry_facts *facts, bool lists_layers,
                    bool as_json);

#endif
