// The launches that an event goes through, in order. A later round of seeding goes through some of them again.
#ifndef GBTS_KERNELS_STAGE_LIST_H
#define GBTS_KERNELS_STAGE_LIST_H

// clang-format off
// X(ID, function, its scratch struct, when it runs, what it does, its grid on a GPU). Its buffers are ID_BUFFERS.
// The grid is the six numbers of struct stage_grid. Any other gives the same result.
#define STAGE_LIST(X) \
    X(RUNS, group_runs, no_scratch, first, "grouping runs", 2, 8, 8, 512, 3, 1024) \
    X(DECODE, decode_cells, no_scratch, dense, "decoding cells", 32, 17, 62, 64, 16, 64) \
    X(TILES, cluster_small_tiles, small_tile_scratch, cells, "clustering", 48, 54, 200, 256, 5, 512) \
    X(LARGE_TILES, cluster_large_tiles, large_tile_scratch, cells, "clustering crowded modules", 3, 2, 50, 512, 2, 1024) \
    X(JOIN, join_clusters, no_scratch, cells && (seeds || counting), "joining clusters", 64, 17, 62, 64, 16, 256) \
    X(POINTS, take_points, no_scratch, first && !cells, "reading space points", 48, 50, 50, 256, 4, 256) \
    X(NODES, order_nodes, node_scratch, first && (seeds || counting), "ordering nodes", 48, 21, 21, 128, 10, 256) \
    X(COUNT_PAIRS, count_pairs, no_scratch, counting, "counting pairs of nodes", 100, 50, 100, 128, 8, 128) \
    X(COUNT_CONNECTIONS, count_connections, no_scratch, counting, "counting pairs of edges", 250, 125, 250, 128, 8, 128) \
    X(LEFTOVERS, keep_leftovers, no_scratch, !first, "beginning a further round", 12, 6, 25, 256, 8, 256) \
    X(EDGES, find_edges, chunk, seeds, "finding edges", 360, 100, 240, 128, 8, 128) \
    X(SLOPES, find_slopes, listing, seeds, "measuring edges", 15, 30, 100, 128, 16, 128) \
    X(OFFERS, offer_bridges, no_scratch, seeds && first, "extending edges", 40, 50, 200, 64, 16, 64) \
    X(BRIDGES, build_bridges, no_scratch, seeds && first, "building bridges", 8, 12, 50, 64, 16, 64) \
    X(SIEVE, sieve_edges, listing, seeds && !displaced, "sieving edges", 22, 30, 100, 128, 16, 128) \
    X(CONNECTIONS, connect_edges, no_scratch, seeds && !displaced, "connecting edges", 36, 40, 120, 64, 20, 64) \
    X(CHAINS, choose_chains, no_scratch, seeds && !displaced, "choosing chains", 20, 20, 83, 64, 24, 64) \
    X(THIRD_HITS, find_third_hits, no_scratch, displaced, "finding third hits", 200, 100, 300, 128, 8, 128) \
    X(FOLLOW, follow_edges, no_scratch, displaced, "following tracks inward", 80, 20, 80, 32, 20, 32) \
    X(TRACKS, make_tracks, no_scratch, seeds, "fitting tracks", 16, 50, 100, 128, 4, 128) \
    X(AWARD, award_hits, award_scratch, seeds, "awarding hits", 3, 3, 12, 128, 5, 512) \
    X(MERGE, merge_duplicates, no_scratch, !counting, "merging duplicates", 8, 4, 24, 128, 4, 512) \
    X(VERTICES, find_vertices, vertex_scratch, vertices, "finding vertices", 0, 0, 0, 1024, 1, 1024) \
    X(OUTPUT, write_output, no_scratch, last, "writing the output", 3, 16, 25, 256, 4, 256)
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
