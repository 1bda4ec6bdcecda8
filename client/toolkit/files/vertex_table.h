// Reads a table of vertices, as `gbtsctl seed --vertices` writes it.
#ifndef GBTS_CLIENT_TOOLKIT_FILES_VERTEX_TABLE_H
#define GBTS_CLIENT_TOOLKIT_FILES_VERTEX_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "proto/support/failure.h"

// What the table lacks is 0.
struct vertex_row {
    uint64_t event, id;
    double z, sigma_z, sum_pt2;
};

// All zero is empty. The owner frees `rows`.
struct vertex_table {
    size_t count, capacity;
    struct vertex_row *rows; // by event, and then by id, which puts the hardest first
    bool has_events;
};

// One event's rows.
struct event_vertices {
    size_t count;
    const struct vertex_row *rows;
};

// Either way the caller frees.
bool vertex_table_read(const char *path, struct vertex_table *vertices, struct failure *failure);
struct event_vertices vertex_table_event(const struct vertex_table *vertices, uint64_t event);
// NULL when there is none with that id.
const struct vertex_row *event_vertices_find(struct event_vertices vertices, uint64_t id);

#endif
