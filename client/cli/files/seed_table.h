// Reads a table of seeds, as `gbtsctl seed` writes it: a row for each hit of each seed.
#ifndef GBTS_CLIENT_CLI_FILES_SEED_TABLE_H
#define GBTS_CLIENT_CLI_FILES_SEED_TABLE_H

#include "client/cli/files/table.h"

enum {
    SEED_PARAMETERS = 5 // q_over_pt, phi, eta, z0, d0
};

// Step through `table` with table_next, and end with table_close.
struct seed_table {
    struct table *table;
    bool has_events, has_parameters, has_variances;
};

// What the table lacks is 0.
struct seed_row {
    uint64_t event, seed;
    double position[3], quality;
    double parameters[SEED_PARAMETERS], variances[SEED_PARAMETERS];
};

bool seed_table_open(struct seed_table *seeds, const char *path, struct failure *failure);
// A bad value makes a fault of the table.
struct seed_row seed_table_row(const struct seed_table *seeds);

#endif
