// The launches that an event goes through, in order. A later round of seeding goes through some of them again.
#ifndef GBTS_KERNELS_STAGE_LIST_H
#define GBTS_KERNELS_STAGE_LIST_H

// clang-format off
// X(ID, function, its scratch struct, when it runs, what it does, CUDA's grid). Its buffers are ID_BUFFERS.
// The grid is: blocks an event on a busy device, on an idle one, and there in a wide or a costly pass; lanes a block; and
// blocks a multiprocessor. Any other gives the same result.
#define STAGE_LIST(X) \
    X(RUNS, group_runs, no_scratch, first, "grouping runs", 4, 8, 32, 512, 3) \
    X(DECODE, decode_cells, no_scratch, dense, "decoding cells", 176, 352, 1320, 64, 16) \
    X(TILES, cluster_small_tiles, small_tile_scratch, cells, "clustering", 176, 352, 1320, 256, 4) \
    X(LARGE_TILES, cluster_large_tiles, large_tile_scratch, cells, "clustering crowded modules", 2, 4, 132, 512, 2) \
    X(JOIN, join_clusters, no_scratch, cells && (seeds || counting), "joining clusters", 352, 352, 1320, 64, 16) \
    X(POINTS, take_points, no_scratch, first && !cells, "reading space points", 64, 256, 256, 256, 4) \
    X(NODES, order_nodes, node_scratch, first && (seeds || counting), "ordering nodes", 256, 256, 256, 128, 12) \
    X(COUNT_PAIRS, count_pairs, no_scratch, counting, "counting pairs of nodes", 256, 512, 1024, 128, 8) \
    X(COUNT_CONNECTIONS, count_connections, no_scratch, counting, "counting pairs of edges", 660, 1320, 2640, 128, 8) \
    X(LEFTOVERS, keep_leftovers, no_scratch, !first, "beginning a further round", 32, 64, 256, 256, 8) \
    X(EDGES, find_edges, chunk, seeds, "finding edges", 512, 640, 2640, 128, 9) \
    X(SLOPES, find_slopes, no_scratch, seeds, "measuring edges", 106, 640, 2112, 128, 16) \
    X(OFFERS, offer_bridges, no_scratch, seeds && first, "extending edges", 264, 1056, 4224, 64, 16) \
    X(BRIDGES, build_bridges, no_scratch, seeds && first, "building bridges", 88, 512, 2112, 128, 12) \
    X(SIEVE, sieve_edges, no_scratch, seeds && !displaced, "sieving edges", 160, 1280, 2112, 128, 16) \
    X(CONNECTIONS, connect_edges, no_scratch, seeds && !displaced, "connecting edges", 264, 1056, 3168, 64, 20) \
    X(CHAINS, choose_chains, no_scratch, seeds && !displaced, "choosing chains", 264, 640, 2640, 64, 24) \
    X(THIRD_HITS, find_third_hits, no_scratch, displaced, "finding third hits", 512, 1024, 3168, 128, 8) \
    X(FOLLOW, follow_edges, no_scratch, displaced, "following tracks inward", 528, 528, 2112, 32, 20) \
    X(TRACKS, make_tracks, no_scratch, seeds, "fitting tracks", 160, 256, 1056, 32, 16) \
    X(AWARD, award_hits, award_scratch, seeds, "awarding hits", 4, 12, 32, 256, 2) \
    X(MERGE, merge_duplicates, no_scratch, !counting, "merging duplicates", 6, 6, 64, 512, 2) \
    X(VERTICES, find_vertices, vertex_scratch, vertices, "finding vertices", 1, 1, 1, 1024, 1) \
    X(OUTPUT, write_output, no_scratch, last, "writing the output", 8, 24, 132, 256, 4)
// clang-format on

#define STAGE_ENUMERATOR(id, ...) STAGE_##id,
enum stage {
    STAGE_LIST(STAGE_ENUMERATOR) STAGE_COUNT
};

// The second parameter of a stage whose lanes share no memory.
#define NO_SCRATCH __attribute__((unused)) struct no_scratch *scratch
struct no_scratch {
    char unused;
};

#endif
