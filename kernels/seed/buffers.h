// What the seed stages keep in the arena.
#ifndef GBTS_KERNELS_SEED_BUFFERS_H
#define GBTS_KERNELS_SEED_BUFFERS_H

#include "kernels/cluster/buffers.h"
#include "kernels/device/math.h"

enum {
    // Each eta bin is cut into equal buckets in phi.
    PHI_BUCKET_SHIFT = 24,
    PHI_BUCKETS = 1 << (32 - PHI_BUCKET_SHIFT),
    // Survivors are put in order of phi through buckets too.
    SURVIVOR_BUCKET_SHIFT = 22,
    SURVIVOR_BUCKETS = 1 << (32 - SURVIVOR_BUCKET_SHIFT),
    // What a block takes at a time: inner nodes, and their searches of one linked bin each.
    NODE_CHUNK = 128,
    MAX_SEARCHES = 768,
    // Spare places after the last node, for reading four at a time.
    NODE_SLACK = 3,
    // Indices share a word with other fields, which bounds them. An ordinal counts the edges of one inner node.
    NODE_BITS = 25,
    EDGE_BITS = 28,
    ORDINAL_BITS = 13,
    WORD_BITS = 32,  // tests are noted a bit each
    MAX_BRIDGES = 4, // from one node
    BRIDGE_COUNT_BITS = 3,
    BRIDGE_BIN_BITS = 16, // of a link for bridges
    BRIDGE_BIN_MASK = (1 << BRIDGE_BIN_BITS) - 1,
    BRIDGE_SECTOR_SHIFT = 28,
    TAU_GROUP = 8,
    MAX_NEIGHBOURS = 4,
    MAX_LEVEL = 15,
    MAX_HITS = MAX_LEVEL + 1,
    MIN_DISPLACED_HITS = 4, // any three lie on some circle
    // Vertices start as peaks in a histogram of z0, at least this many bins apart.
    Z0_BINS = 8192,
    PEAK_SPACING = 3,
    MAX_PEAKS = Z0_BINS / PEAK_SPACING + 1,
};

#define NODE_MASK ((1U << NODE_BITS) - 1)
#define EDGE_MASK ((1U << EDGE_BITS) - 1)

// Whether a bin can be reached errs on the side of yes, by this much in tau and in mm.
#define REACH_SLACK 0.01F

struct bin_middle {
    alignas(16) float r;
    float z, half_depth, half_height;
};

// The bits of floats that bound the sizes of these.
struct edge_bounds {
    alignas(8) uint32_t k;
    uint32_t per_dr;
};

// The box round its nodes is given in two ways.
struct bin {
    alignas(16) float r_min;
    float r_max, z_min, z_max;
    uint32_t first_node, end_node;
    float per_r_max;
    struct edge_bounds most; // of the edges that start in it
    struct bin_middle middle;
};

struct listed_point {
    alignas(8) uint32_t id;
    uint32_t phi;
};

// What pairing reads of a node. From here on, x, y, r and phi are measured from the beam.
struct node {
    alignas(16) uint32_t phi;
    float r, z;
    uint32_t tau_range;
};

// What the fits read of a node.
struct hit {
    alignas(16) float x;
    float y, z;
    struct hit_traits traits;
};

// The edges that start at a node, and what else connecting reads of it. Its bridges lie apart, and count last.
struct node_edges {
    alignas(16) uint32_t first_edge;
    uint32_t bridges; // the first, above BRIDGE_COUNT_BITS with their number
    uint16_t edge_count, layer;
    float r;
};

COMMON_FN uint32_t node_edge_count(struct node_edges outgoing)
{
    return outgoing.edge_count + outgoing.bridges % (1 << BRIDGE_COUNT_BITS);
}

// What is added to a bridge's ordinal to give its index.
COMMON_FN uint32_t node_bridge_offset(struct node_edges outgoing)
{
    return (outgoing.bridges >> BRIDGE_COUNT_BITS) - outgoing.edge_count;
}

COMMON_FN uint32_t node_edge_at(struct node_edges outgoing, uint32_t ordinal)
{
    return ordinal + (ordinal < outgoing.edge_count ? outgoing.first_edge : node_bridge_offset(outgoing));
}

COMMON_FN uint32_t node_edge_ordinal(struct node_edges outgoing, uint32_t edge)
{
    return edge -
           (edge - outgoing.first_edge < outgoing.edge_count ? outgoing.first_edge : node_bridge_offset(outgoing));
}

// Each is the bridge's misfit above its outer node, or NONE.
struct bridge_offers {
    alignas(16) uint32_t least[MAX_BRIDGES];
};

struct edge {
    alignas(16) float tau;
    float k, per_dr;
    uint32_t outer;
};

// The edges' slopes once more, each as its tau_code, so that one load gets several.
struct tau_group {
    union {
        alignas(16) uint16_t code[TAU_GROUP];
        uint32_t pair[TAU_GROUP / 2];
    };
};

// 15 bits that never fall as tau rises. A step is a thousandth of 1 + |tau| or less.
COMMON_FN uint32_t tau_code(float tau)
{
    uint32_t steps = min_u32((float_bits(1 + fabsf(tau)) - float_bits(1)) >> 13, 0x3fff);
    return tau < 0 ? 0x4000 - steps : 0x4000 + steps;
}

// An edge's outward neighbours, best first.
struct neighbour_list {
    alignas(16) uint32_t neighbour[MAX_NEIGHBOURS]; // NONE past the last
    uint16_t gain[MAX_NEIGHBOURS];                  // in quality, of going on with each
    uint32_t edge, inner;
};

// At the point nearest to the beam. A positive curvature turns anticlockwise.
struct parameters {
    alignas(16) uint32_t phi;
    float eta, z0, curvature;
};

// The fit's two planes are independent, so the other terms are zero.
struct covariance {
    float d0, d0_phi, d0_curvature, phi, phi_curvature, curvature;
    float z0, z0_eta, eta;
};

// The best chain that ends in some edge.
struct track {
    uint64_t rank; // see rank_of; 0 if the fit has refused it
    uint32_t hit_count;
    uint32_t lost_hits; // a bit for each hit that a better track has taken, or TRACK_REFUSED by the fit
    alignas(16) uint32_t node[MAX_HITS]; // from the inside out
    struct parameters parameters;
    float d0, chi2;
    uint16_t seed_hits[2]; // a bit for each hit of the seeds that it would give; 0 for no seed
    struct covariance covariance;
    uint32_t vertex, round; // an index into the vertices, or NONE; an enum engine_round
    uint32_t merged_hits;   // a bit for each whose cluster looks merged
};

#define TRACK_REFUSED UINT32_MAX

struct vertex {
    float z, sigma_z, sum_pt2;
    uint32_t seeds;
};

// A track that has won its hits.
struct survivor {
    alignas(16) uint32_t angle; // its phi, from -pi up, as the output is ordered
    float eta;
    uint32_t track, unused; // with no padding, it moves in one piece
};

// One that is merged away gives no seed.
struct placed_survivor {
    alignas(8) uint32_t track;
    uint16_t seed_hits[2];
};

struct seed {
    alignas(8) uint32_t track;
    uint32_t hits; // a bit for each
};

// What finding vertices reads of a survivor.
struct vertex_track {
    alignas(16) float z0;
    float variance;
    uint32_t pt2;   // MeV^2
    uint32_t seeds; // 0 if it takes no part
};

// A vertex in the making.
struct peak {
    float z, size;
    uint32_t bin, rank;
    // Sums over its tracks. `pull` is of their weights times their distances from z, and has a sign.
    uint32_t tracks, seeds;
    uint64_t sum_pt2, weight, pull;
};

// clang-format off
#define POINTS_BUFFERS(MAKES, WRITES, READS) WRITES(points) WRITES(bin_size) WRITES(bucket)

#define NODES_BUFFERS(MAKES, WRITES, READS) \
    READS(points) READS(bin_size) WRITES(bucket) \
    MAKES(bins, struct bin, most->bins) \
    MAKES(listed_points, struct listed_point, most->nodes) \
    MAKES(nodes, struct node, most->nodes + NODE_SLACK) \
    MAKES(hits, struct hit, most->nodes) \
    MAKES(hit_length, float, most->nodes) \
    MAKES(node_point, uint32_t, most->nodes) \
    MAKES(node_bin, uint16_t, most->nodes) \
    MAKES(bid, uint64_t, most->nodes) \
    MAKES(taken, uint8_t, most->nodes)

#define PAIR_BUFFERS(READS) READS(bins) READS(bucket) READS(nodes) READS(node_bin) READS(vertices)

#define COUNT_PAIRS_BUFFERS(MAKES, WRITES, READS) \
    PAIR_BUFFERS(READS) \
    /* The number of edges that end at the node, above the number that start there. */ \
    MAKES(degrees, uint64_t, most->nodes)

#define COUNT_CONNECTIONS_BUFFERS(MAKES, WRITES, READS) PAIR_BUFFERS(READS) WRITES(degrees)

#define LEFTOVERS_BUFFERS(MAKES, WRITES, READS) READS(taken) WRITES(nodes) WRITES(bid)

#define EDGES_BUFFERS(MAKES, WRITES, READS) \
    PAIR_BUFFERS(READS) \
    MAKES(node_edges, struct node_edges, most->nodes) \
    MAKES(bridge_offers, struct bridge_offers, most->nodes) \
    /* By edge. Those of a node lie together and in a fixed order. The nodes' stretches are in order of arrival. */ \
    MAKES(edge_inner, uint32_t, most->edges) \
    MAKES(edge_outer, uint32_t, most->edges)

#define SLOPES_BUFFERS(MAKES, WRITES, READS) \
    READS(nodes) READS(node_bin) READS(edge_inner) READS(edge_outer) WRITES(bins) \
    MAKES(edges, struct edge, most->edges) \
    MAKES(edge_taus, struct tau_group, most->edges / TAU_GROUP + 1) \
    /* In order of arrival: an edge, above a bit for inward and one for outward. */ \
    MAKES(extensions, uint32_t, most->edges)

#define OFFERS_BUFFERS(MAKES, WRITES, READS) \
    PAIR_BUFFERS(READS) READS(node_edges) READS(edges) READS(edge_inner) READS(extensions) WRITES(bridge_offers) \
    /* In order of arrival. */ \
    MAKES(offered_nodes, uint32_t, most->nodes)

#define BRIDGES_BUFFERS(MAKES, WRITES, READS) \
    READS(nodes) READS(node_bin) READS(bridge_offers) WRITES(node_edges) WRITES(edges) WRITES(edge_inner) \
    READS(offered_nodes) READS(edge_outer) WRITES(edge_taus) WRITES(bins)

#define SIEVE_BUFFERS(MAKES, WRITES, READS) \
    READS(bins) READS(node_bin) READS(node_edges) READS(edges) READS(edge_taus) \
    /* By edge: see chain_word.h. */ \
    MAKES(chain, uint64_t, most->edges) \
    /* In order of arrival. */ \
    MAKES(hopeful_edges, uint32_t, most->edges)

#define CONNECTIONS_BUFFERS(MAKES, WRITES, READS) \
    READS(node_edges) READS(edges) READS(edge_inner) READS(edge_taus) READS(hits) READS(hopeful_edges) \
    READS(bins) READS(node_bin) WRITES(chain) \
    /* One for each edge that has neighbours, in order of arrival. */ \
    MAKES(neighbour_lists, struct neighbour_list, most->neighbour_lists)

#define CHAINS_BUFFERS(MAKES, WRITES, READS) \
    READS(node_edges) READS(neighbour_lists) WRITES(chain) \
    /* By edge, for those whose best chain has a second one. */ \
    MAKES(next_edge, uint32_t, most->edges) \
    /* Each track's last edge, in order of arrival. */ \
    MAKES(track_edge, uint32_t, most->tracks)

#define STEP_BUFFERS(READS) PAIR_BUFFERS(READS) READS(hits) READS(node_edges) READS(edges)

#define THIRD_HITS_BUFFERS(MAKES, WRITES, READS) STEP_BUFFERS(READS) READS(edge_inner) WRITES(neighbour_lists)

#define FOLLOW_BUFFERS(MAKES, WRITES, READS) STEP_BUFFERS(READS) READS(neighbour_lists) WRITES(tracks)

#define TRACKS_BUFFERS(MAKES, WRITES, READS) \
    READS(bins) READS(node_bin) READS(hits) READS(hit_length) READS(node_edges) READS(edges) READS(chain) \
    READS(next_edge) READS(track_edge) READS(vertices) WRITES(bid) \
    /* Not read. Living as long as next_edge puts it underneath, so that next_edge can share the sieve's memory. */ \
    READS(neighbour_lists) \
    MAKES(tracks, struct track, most->tracks)

// Each survivor has won a hit that no other has.
#define MOST_SURVIVORS min_u32(most->tracks, most->nodes)

#define AWARD_BUFFERS(MAKES, WRITES, READS) \
    WRITES(tracks) WRITES(bid) WRITES(taken) \
    /* The tracks that bid in the odd and in the even rounds. */ \
    MAKES(undecided_odd, uint32_t, most->tracks) \
    MAKES(undecided_even, uint32_t, most->tracks) \
    MAKES(survivors, struct survivor, MOST_SURVIVORS) \
    MAKES(bucketed, struct survivor, MOST_SURVIVORS) \
    MAKES(survivor_bucket_end, uint32_t, SURVIVOR_BUCKETS)

#define MERGE_BUFFERS(MAKES, WRITES, READS) \
    READS(hits) READS(tracks) READS(bucketed) READS(survivor_bucket_end) WRITES(tile_clusters) \
    /* In order of phi. */ \
    MAKES(placed, struct placed_survivor, MOST_SURVIVORS) \
    MAKES(seeds, struct seed, 2 * MOST_SURVIVORS) \
    MAKES(hit_start, uint32_t, 2 * MOST_SURVIVORS + 1)

#define VERTICES_BUFFERS(MAKES, WRITES, READS) \
    READS(hits) READS(placed) WRITES(tracks) WRITES(tile_clusters) \
    /* In the order of `placed`. */ \
    MAKES(vertex_tracks, struct vertex_track, MOST_SURVIVORS) \
    MAKES(track_peak, uint32_t, MOST_SURVIVORS) \
    MAKES(peaks, struct peak, most->peaks) \
    /* Hardest first. */ \
    MAKES(vertices, struct vertex, most->peaks)

#define OUTPUT_BUFFERS(MAKES, WRITES, READS) \
    READS(tile_place) READS(tile_clusters) READS(cell_point) READS(points) READS(measurements) READS(node_point) \
    READS(hits) READS(hit_length) READS(tracks) READS(seeds) READS(hit_start) READS(vertices)
// clang-format on

#endif
