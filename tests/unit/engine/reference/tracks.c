// Which candidates become tracks, and with what quality. A track is judged by the engine's fit, which fit.c checks. A
// candidate that the engine refused has none, and is judged by the reference's.
#include <string.h>

#include "tests/unit/engine/reference/reference.h"

#define CHI2_MARGIN 1e-3
#define OWN_FIT_CHI2_MARGIN 0.01 // relative

static const struct traced_track *track_with(const struct trace *trace, const struct hit_list *hits)
{
    for (uint32_t i = 0; i < trace->track_count; i++)
        if (memcmp(&trace->tracks[i].hits, hits, sizeof *hits) == 0)
            return &trace->tracks[i];
    return NULL;
}

static void check_quality(const struct trial *trial, const struct traced_track *track, double chi2)
{
    double reward = setting(trial, "hit-reward"), step = 1 / QUALITY_STEPS;
    uint32_t hits = track->hits.count;
    double quality = fmax((hits - 2) * reward - fmax(chi2, 0) / 2, hits == 3 ? step : reward + step);
    EXPECT_NEAR(track->quality, quality - step / 2, step / 2 + CHI2_MARGIN);
    EXPECT((track->quality > reward) == (hits > 3), "a track of %u hits has the quality %g", hits, track->quality);
}

static void check_candidate(const struct trial *trial, const struct hit_list *hits, struct coverage *seen)
{
    const struct traced_track *track = track_with(&trial->trace, hits);
    const struct own_fit own = fit_hits(trial, hits);
    const struct fitted fit = track ? track->fit : own.fit;
    struct ruling ruling = own.ruling;
    cut_above(&ruling, fabs(fit.value[Z0]), setting(trial, "max-z0"), fit_margin(&fit, Z0));
    if (trial->geometry->field != 0)
        cut_above(&ruling, fabs(fit.value[CURVATURE]) - 2 * sqrt(fit.covariance[CURVATURE][CURVATURE]),
                  floor_curvature(trial), fit_margin(&fit, CURVATURE));
    double chi2 = chi2_with_d0(trial, &fit), margin = CHI2_MARGIN + (track ? 0 : OWN_FIT_CHI2_MARGIN * chi2);
    double limit = hits->count == 3 ? setting(trial, "three-hit-chi2")
                                    : setting(trial, "max-chi2") + (hits->count - 4) * setting(trial, "max-chi2-step");
    double terms = hits->count <= (trial->trace.round == ENGINE_ROUND_FIRST ? 4 : 5)
                       ? short_track_terms(trial, hits, &fit, &own, &ruling)
                       : 0;
    seen->special += !ruling.refused && chi2 <= limit && chi2 + terms > limit;
    chi2 += terms;
    cut_above(&ruling, chi2, limit, margin);
    EXPECT(ruling_allows(ruling, track), "a candidate of %u hits, chi2 %g, curvature %g and z0 %g is wrongly %s",
           hits->count, chi2, fit.value[CURVATURE], fit.value[Z0], track ? "kept" : "refused");
    if (track && !ruling.torn)
        check_quality(trial, track, chi2);
    seen->items++;
    seen->doubtful += is_doubtful(ruling);
}

void check_tracks(const struct trial *trial, struct coverage *seen)
{
    for (uint32_t i = 0; i < trial->trace.candidate_count; i++) {
        const struct hit_list *hits = &trial->trace.candidates[i];
        check_candidate(trial, hits, seen);
        struct hit_list rest = {hits->count - 1, {0}};
        memcpy(rest.node, hits->node + 1, rest.count * sizeof *rest.node);
        if (trial->options.max_d0 > 0) // its candidates are no chains
            continue;
        if (trial->options.min_hits == 3 && !track_with(&trial->trace, hits) && starts_badly(&trial->trace, hits))
            check_candidate(trial, &rest, seen);
        else
            EXPECT(!track_with(&trial->trace, &rest), "candidate %u should have kept its first hit", i);
    }
}
