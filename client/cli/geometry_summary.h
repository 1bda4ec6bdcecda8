// What gbtsctl geometry tells of its work.
#ifndef GBTS_CLIENT_CLI_GEOMETRY_SUMMARY_H
#define GBTS_CLIENT_CLI_GEOMETRY_SUMMARY_H

#include "client/toolkit/detector/acts_detector.h"
#include "client/toolkit/learning/learn.h"

// Besides the geometry itself.
struct geometry_summary {
    const char *output; // NULL when no file was written
    uint64_t version;

    bool is_of_acts;
    struct acts_findings findings;
    size_t seeding_beyond_cells; // modules
    const char *field_remark;

    const struct learning *learning; // NULL when nothing was learned
    struct learning_summary learned;
    size_t links_before;
};

// Without a geometry it is not known which modules give seeds.
void geometry_summary_warn(const struct geometry_summary *summary, bool has_geometry);
// Returns the exit status.
int geometry_summary_print(const Gbts__Geometry *geometry, const struct geometry_summary *summary, bool lists_layers,
                           bool json);

#endif
