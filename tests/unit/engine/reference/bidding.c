// Tracks take their hits one after another, best first.
#include "tests/unit/engine/reference/reference.h"

void check_bidding(const struct trial *trial, struct coverage *seen)
{
    const struct trace *trace = &trial->trace;
    bool *taken = zeroed(trace->node_count, sizeof *taken), *done = zeroed(trace->track_count, sizeof *done);
    double share = setting(trial, "shared-hits");
    for (uint32_t turn = 0; turn < trace->track_count; turn++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < trace->track_count; i++)
            if (!done[i] && (done[best] || is_better(&trace->tracks[i], &trace->tracks[best])))
                best = i;
        done[best] = true;

        const struct traced_track *track = &trace->tracks[best];
        uint32_t lost = 0, merged = 0;
        for (uint32_t i = 0; i < track->hits.count; i++) {
            lost += taken[track->hits.node[i]];
            merged += taken[track->hits.node[i]] && trace->nodes[track->hits.node[i]].shape.merged;
        }
        bool shares_merged = track->hits.count - lost >= 2 && !is_given(trial, "shared-hits");
        bool wins = lost - (shares_merged ? merged : 0) <= share * track->hits.count + 1e-6;
        EXPECT(wins == track->won_its_hits, "track %u has lost %u of %u hits, and should %s", best, lost,
               track->hits.count, wins ? "stay" : "go");
        for (uint32_t i = 0; wins && i < track->hits.count; i++)
            taken[track->hits.node[i]] = true;
        seen->special += wins && lost > 0;
    }
    seen->items += trace->track_count;
    free(done);
    free(taken);
}
