// Reads a table of seeds: ours, with a row for each hit of each seed, or ACTS's, with a row for each seed.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_SEED_TABLE_H
#define GBTS_CLIENT_TOOLKIT_FILES_SEED_TABLE_H

#include <limits.h>

#include "client/toolkit/files/table.h"

enum {
    SEED_PARAMETERS = 5, // q_over_pt, phi, eta, z0, d0
    MOST_ROW_POINTS = 32,
    SEED_ROUNDS = 3,
};

#define NO_VERTEX_ID UINT64_MAX

// Step through `table` with table_next, and end with table_close.
struct seed_table {
    struct table *table;
    bool is_of_acts, has_events, has_parameters, has_variances, has_beam, has_vertices, has_rounds;
};

// What the table lacks is 0.
struct seed_row {
    uint64_t event, seed;
    size_t point_count;
    double positions[MOST_ROW_POINTS][3];
    double quality;
    double parameters[SEED_PARAMETERS], variances[SEED_PARAMETERS];
    double beam[2];  // to which the parameters refer
    uint64_t vertex; // or NO_VERTEX_ID
    unsigned round;
};

// A header without the columns of either layout makes a fault of the table, as does a bad value in a row.
bool seed_table_open(struct seed_table *seeds, const char *path, struct failure *failure);
struct seed_row seed_table_row(const struct seed_table *seeds);

// Whether that is a folder with a table for each event, as ACTS writes them.
// Finds NAME-seed.csv there, where the event is a prefix that ends in NAME, or one of its files.
bool seed_table_find(const char *folder, const char *event, char path[PATH_MAX], struct failure *failure);

#endif
