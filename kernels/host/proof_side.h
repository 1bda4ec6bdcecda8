// One side of the proof: a pass that can be run whole or launch by launch, on a back end or by the calling thread. It
// has an engine and a copy of the detector to itself, so that neither the operator's limits nor the counters and
// guesses of the serving engine take part.
#ifndef GBTS_KERNELS_HOST_PROOF_SIDE_H
#define GBTS_KERNELS_HOST_PROOF_SIDE_H

#include "kernels/host/proof_events.h"
#include "kernels/host/state.h"

// A launch is one stage of one round, and its number is round * STAGE_COUNT + stage.
enum {
    LAUNCH_COUNT = ENGINE_ROUNDS * STAGE_COUNT
};

// What goes into a pass.
struct proof_case {
    const struct engine_event *events;
    uint32_t count;
    bool feigns_load;
    bool flips_evenness; // the detector is made uneven if it is not, and else even. A reload may do either
    uint8_t rubbish;     // what the buffers start as
};

struct proof_side {
    struct job jobs[PROOF_EVENTS];
    struct engine_event events[PROOF_EVENTS];
    struct engine_result results[PROOF_EVENTS];
    struct engine *engine;
    const struct engine_detector *loaded;
    struct engine_detector detector;
    struct field_point *spare_map; // on the device
    bool is_host;
    struct pass pass;
    size_t arena_used;
};

// The side must be all zero. The host's sides take only their memory from the back end, which must be the CPU's.
bool proof_side_open(struct proof_side *side, struct backend *backend, const struct engine_detector *loaded,
                     struct engine_error *error);
// Also for a side that is all zero, or has failed to open.
void proof_side_close(struct proof_side *side);

// Describes the pass, and wipes all that an earlier one has left. Every side lays a case out alike.
bool proof_side_prepare(struct proof_side *side, const struct proof_case *chosen, struct engine_error *error);
bool proof_side_has_launch(const struct proof_side *side, uint32_t launch);
// Runs the launches in that span as one pass. False means that the device has failed.
bool proof_side_run(struct proof_side *side, struct span launches, struct engine_error *error);
// Lets a side of the host go on where the other, with the same case, has stopped.
bool proof_side_take_over(struct proof_side *side, const struct proof_side *other, struct engine_error *error);

// As it is after the launches so far.
const struct tally *proof_side_tally(const struct proof_side *side, uint32_t event);
bool tallies_agree(const struct tally *a, const struct tally *b);
// Whether two sides that have run all launches have given the host the same tallies and the same bytes.
bool proof_sides_agree(const struct proof_side *side, const struct proof_side *reference);

#endif
