// The engine's settings. This one list makes the public table, the structs that code reads, and the defaults.
#ifndef GBTS_KERNELS_SETTINGS_H
#define GBTS_KERNELS_SETTINGS_H

#include "kernels/engine.h"

// clang-format off
// X(field, name, integer, min, max, default, help)
#define RESOURCE_SETTINGS(X) \
    X(device, "device", true, 0, 255, 0, "Index of the GPU. SYCL counts its other devices after its GPUs.") \
    X(slots, "slots", true, 0, 256, 0, "Batches in flight. 0: twelve on a GPU, one a thread on the CPU.") \
    X(cpu_threads, "cpu-threads", true, 0, 1024, 0, "Threads of the CPU back end. 0: one for each processor allowed.") \
    X(batch_events, "batch-events", true, 1, ENGINE_MAX_BATCH_EVENTS, 8, "Most events in one launch.") \
    X(arena_mb, "arena-mb", true, 1, 65536, 896, "MiB of working memory for one event. It bounds the densest.") \
    X(slot_arena_mb, "slot-arena-mb", true, 0, 65536, 0, \
      "MiB of working memory in each slot. Events that need more take turns in one shared arena of arena-mb. 0: 128 on a GPU, arena-mb on the CPU.") \
    X(input_mb, "input-mb", true, 1, 2047, 64, "MiB of input buffer in each slot. It bounds a request.") \
    X(output_mb, "output-mb", true, 1, 2047, 96, "MiB of output buffer in each slot. It bounds one event's result.") \
    X(max_cells, "max-cells", true, 1, 3e7, 4e6, "Most cells, runs or space points in one event.") \
    X(max_work, "max-work", true, 1e3, 4e9, 2e9, \
      "Most steps that one stage may spend on one event. A pair of nodes or of edges tried is one step.")

#define PHYSICS_SETTINGS(X) \
    X(min_pt, "min-pt", false, 100, 1e5, 900, "MeV. The pT floor of a request that names none.") \
    X(max_z0, "max-z0", false, 0, 1e4, 190, "mm. Largest |z| at which an edge or a seed may meet the beam line. Without a field it is half as much again, or three times as much if all layers are disks, unless given.") \
    X(d0_spread, "d0-spread", false, 0, 10, 0.25, \
      "mm. By how much tracks from decays miss the beam. Edges allow this at the pT floor, and more above it. Without a field it is 2, or 10 if all layers are disks, unless given.") \
    X(displaced_chi2, "displaced-chi2", false, 0, 100, 9, "What missing the beam costs, in units of chi2.") \
    X(hit_error_scale, "hit-error-scale", false, 0.01, 100, 0.8, \
      "A hit's error, in units of pitch / sqrt(12). Unless it is given, a calibration adds to that.") \
    X(width_excess, "width-excess", false, 0, 1e5, 1, \
      "Pitches by which a cluster may be longer than its track could make it. Unless it is given, a calibration adds to that.") \
    X(width_deficit, "width-deficit", false, 0, 1e5, 1, "Likewise, pitches by which it may be shorter.") \
    X(end_cap_max_width, "end-cap-max-width", false, 0, 1e5, 4.5, \
      "Pitches. A wider cluster in an end cap gives no node. Unless it is given, the track's own length is added.") \
    X(max_tau, "max-tau", false, 0, 127, 127, "Largest |dz/dr| of an edge. Unless it is given, the geometry may lower it.") \
    X(min_dr, "min-dr", false, 0.01, 1000, 2, "mm. Smallest step in r of an edge. Unless it is given, the geometry may lower it.") \
    X(max_kink_chi2, "max-kink-chi2", false, 1, 100, 25, "Largest chi2 of the kink between two connected edges.") \
    X(max_level, "max-level", true, 3, 15, 15, "Edges in the longest chain that is followed.") \
    X(hit_reward, "hit-reward", false, 1, 50, 14, "What a hit adds to a quality, from which half the chi2 is taken.") \
    X(max_chi2, "max-chi2", false, 0, 1000, 25, "Largest chi2 of a track of four hits: of its fit, its d0, its cluster shapes, its holes and the odds of chance.") \
    X(max_chi2_step, "max-chi2-step", false, 0, 1000, 15, "What each further hit adds to max-chi2.") \
    X(three_hit_chi2, "three-hit-chi2", false, 0, 1000, 15.5, "As max-chi2, for a track of three hits.") \
    X(hole_chi2, "hole-chi2", false, 0, 1000, 9, \
      "What a track of three or four hits adds to its chi2 for each layer that it crossed without a hit.") \
    X(stop_chi2, "stop-chi2", false, 0, 1000, 7, "As hole-chi2, for all such layers beyond its last hit together.") \
    X(triplet_chi2, "triplet-chi2", false, 0, 1000, 2, "Above this chi2 for each degree of freedom, a track's triplets avoid its end hits.") \
    X(shared_hits, "shared-hits", false, 0, 0.75, 0.25, "Share of its hits that a seed may have in common with better seeds. Unless it is given, clusters that look merged do not count.") \
    X(merge_angle, "merge-angle", false, 0, 0.1, 0.02, "rad. Two tracks this near in phi and in eta, and within merge-chi2, are one.") \
    X(merge_chi2, "merge-chi2", false, 0, 1e4, 25, "Largest chi2 of two such tracks' differences in phi, eta, z0 and curvature.")
// clang-format on

#define DECLARE_RESOURCE(field, ...) uint32_t field;
struct resources {
    RESOURCE_SETTINGS(DECLARE_RESOURCE)
    bool spares_cpu; // as in engine_config
};

#define DECLARE_PHYSICS(field, ...) float field;
struct physics {
    PHYSICS_SETTINGS(DECLARE_PHYSICS)
    uint32_t given; // see PHYSICS_IS_GIVEN
};

#define PHYSICS_BIT(field) (1U << offsetof(struct physics, field) / sizeof(float))
// Only for the settings in PHYSICS_DERIVED.
#define PHYSICS_IS_GIVEN(physics, field) (((physics)->given & PHYSICS_BIT(field)) != 0)
// The geometry, a calibration or the event adjusts these, unless the operator has given them.
#define PHYSICS_DERIVED                                                                                     \
    (PHYSICS_BIT(hit_error_scale) | PHYSICS_BIT(width_excess) | PHYSICS_BIT(width_deficit) |                \
     PHYSICS_BIT(end_cap_max_width) | PHYSICS_BIT(max_z0) | PHYSICS_BIT(d0_spread) | PHYSICS_BIT(max_tau) | \
     PHYSICS_BIT(min_dr) | PHYSICS_BIT(shared_hits))

// Fails if a value is out of its range.
bool settings_read(const struct engine_config *config, struct resources *resources, struct physics *physics,
                   struct engine_error *error);

#endif
