// What the engine's stages made of one event, in plain structs. trace.c alone knows how the kernels store it.
#ifndef GBTS_TESTS_UNIT_ENGINE_TRACE_H
#define GBTS_TESTS_UNIT_ENGINE_TRACE_H

#include "kernels/engine.h"

enum {
    TRACE_MAX_NEIGHBOURS = 4,
    TRACE_MAX_HITS = 16
};

#define TRACE_NO_EDGE UINT32_MAX

#define NO_LENGTH (-1.0)

struct shape {
    int axis;      // the module's that runs least round the beam
    double length; // along it, or NO_LENGTH
    bool merged, may_be_long, may_be_short;
};

// x, y, r and phi are measured from the beam, and phi lies in [0, 2 pi).
struct traced_node {
    uint32_t source; // the index of its measurement, or of the caller's space point
    uint32_t module, bin;
    double x, y, z, r, phi, tau_min, tau_max;
    double position[3]; // in the detector
    struct shape shape;
};

struct traced_edge {
    uint32_t inner, outer;
    bool is_bridge;
    double tau, k;
    uint32_t neighbour_count, neighbour[TRACE_MAX_NEIGHBOURS];
    double gain[TRACE_MAX_NEIGHBOURS];
    bool is_cut_off;
    uint32_t next; // in the chain that it chose, or TRACE_NO_EDGE
};

// From the inside out. The places after the last node are zero.
struct hit_list {
    uint32_t count, node[TRACE_MAX_HITS];
};

// In the order of a seed's covariance.
enum parameter {
    CURVATURE,
    PHI,
    ETA,
    Z0,
    D0,
    PARAMETERS
};

struct fitted {
    double value[PARAMETERS], covariance[PARAMETERS][PARAMETERS], chi2;
};

struct traced_track {
    struct hit_list hits;
    enum engine_round round;
    double quality;
    uint64_t precedence; // the higher wins at equal quality
    struct fitted fit;
    uint32_t seed_hits[2]; // a bit for each hit of the seeds that it would give
    bool won_its_hits;
};

struct traced_vertex {
    double z, sigma_z, seeds;
};

// Edges and candidates are those of the last round. A node that an earlier one has taken has an empty range of tau.
struct trace {
    enum engine_round round;
    uint32_t node_count, edge_count, candidate_count, track_count;
    struct traced_node *nodes;
    struct traced_edge *edges;
    struct hit_list *candidates;
    struct traced_track *tracks; // of all rounds: the candidates that passed the cuts

    // When the last round began.
    struct engine_counts earlier_counts;
    uint32_t earlier_seeds, vertex_count;
    struct traced_vertex vertices[ENGINE_MAX_NEAR_VERTICES];
    // The displaced round's links, by sector and two bins. Tests of whole tracks judge them.
    size_t bins;
    bool *last_steps, *steps;
};

// In the displaced round, by bin: where the node's edges may end, and where a track may come to it from.
const bool *trace_last_steps_from(const struct trace *trace, const struct traced_node *node);
const bool *trace_steps_to(const struct trace *trace, const struct traced_node *node);

// A CPU engine that fills *trace, which starts as zero, for each event. Run one event at a time.
struct engine *trace_engine_create(const struct engine_config *config, struct trace *trace, struct engine_error *error);
void trace_free(struct trace *trace);

#endif
