// Which of a track's hits its seeds have.
#include "tests/unit/engine/reference/reference.h"

#define MARGIN 1e-5 // relative

static uint32_t ends_and_middle(const uint32_t *hits, uint32_t count)
{
    return 1U << hits[0] | 1U << hits[(count - 1) / 2] | 1U << hits[count - 1];
}

// False for a track too near the cut.
static bool choose_triplets(const struct trial *trial, const struct traced_track *track, uint32_t *chosen)
{
    uint32_t sound[TRACE_MAX_HITS] = {0}, count = 0, spare = track->hits.count - 3;
    for (uint32_t i = 0; i < track->hits.count; i++) {
        if (spare > 0 && trial->trace.nodes[track->hits.node[i]].shape.merged)
            spare--;
        else
            sound[count++] = i;
    }
    struct ruling ruling = {0};
    double chi2 = chi2_with_d0(trial, &track->fit) / (2 * track->hits.count - 5 + 1);
    if (count <= 3 || choose_under(&ruling, chi2, setting(trial, "triplet-chi2"), MARGIN * chi2)) {
        chosen[0] = ends_and_middle(sound, count);
    } else if (count == 4) {
        chosen[0] = ends_and_middle(sound, 3);
        chosen[1] = ends_and_middle(sound + 1, 3);
    } else {
        chosen[0] = ends_and_middle(sound + 1, count - 2);
    }
    return !is_doubtful(ruling);
}

void check_triplets(const struct trial *trial, struct coverage *seen)
{
    for (uint32_t i = 0; i < trial->trace.track_count; i++) {
        const struct traced_track *track = &trial->trace.tracks[i];
        uint32_t chosen[2] = {(1U << track->hits.count) - 1, 0};
        seen->items++;
        if (trial->options.triplets && track->hits.count > 3 && !choose_triplets(trial, track, chosen)) {
            seen->doubtful++;
            continue;
        }
        EXPECT(track->seed_hits[0] == chosen[0] && track->seed_hits[1] == chosen[1],
               "track %u gives the hits %#x and %#x, not %#x and %#x", i, track->seed_hits[0], track->seed_hits[1],
               chosen[0], chosen[1]);
        seen->special += chosen[1] != 0;
    }
}
