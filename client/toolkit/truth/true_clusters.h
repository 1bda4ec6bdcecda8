// An event's true hits on the seeding layers, each with the cluster that its own cells make. Units: mm.
#ifndef GBTS_CLIENT_TOOLKIT_TRUTH_TRUE_CLUSTERS_H
#define GBTS_CLIENT_TOOLKIT_TRUTH_TRUE_CLUSTERS_H

#include "client/toolkit/detector/vector.h"
#include "client/toolkit/files/truth.h"
#include "proto/detector.pb-c.h"

struct true_cluster {
    const struct truth_particle *particle;
    size_t module;          // its index
    int32_t layer;          // never negative
    struct vector position; // from the -hits file
    double weight;
    double centre[2];         // u and v, as the engine measures them without a shift
    uint32_t low[2], high[2]; // the first and the last channel along each axis
};

struct true_clusters {
    struct truth truth;
    size_t count;
    struct true_cluster *items; // by particle, then from the inside out; none of noise, none without own cells
};

// Reads the truth and the cells of a prefix. Fails when they do not fit the geometry. Either way the caller frees.
bool true_clusters_read(const char *event, const Gbts__Geometry *geometry, struct true_clusters *clusters,
                        struct failure *failure);
void true_clusters_free(struct true_clusters *clusters);

#endif
