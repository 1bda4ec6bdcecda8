#include "client/toolkit/calibration/track_sample.h"

#include "client/toolkit/files/array.h"
#include "proto/support/count_of.h"

static bool take_seed(struct sample_track *track, const struct seed_columns *seeds, size_t seed, size_t layer_count)
{
    size_t first = seeds->hit_start[seed], count = seeds->hit_start[seed + 1] - first;
    *track = (struct sample_track){seeds->q_over_pt[seed], seeds->phi[seed], seeds->eta[seed], seeds->d0[seed],
                                   .hit_count = count < MAX_TRACK_HITS ? count : MAX_TRACK_HITS};
    float sum = track->q_over_pt + track->phi + track->eta + track->d0;
    for (size_t i = 0, at = first; i < track->hit_count; i++, at++) {
        const struct sample_hit *hit = &track->hits[i];
        track->hits[i] = (struct sample_hit){seeds->hit_layer[at],
                                             seeds->hit_path[at],
                                             {seeds->hit_residual_across[at], seeds->hit_residual_along[at]},
                                             {seeds->hit_variance_across[at], seeds->hit_variance_along[at]},
                                             seeds->hit_scattering[at],
                                             seeds->hit_length_residual[at]};
        if (hit->layer >= layer_count || !(hit->variance[0] > 0 && hit->variance[1] > 0))
            return false;
        sum += hit->path + hit->residual[0] + hit->residual[1] + hit->variance[0] + hit->variance[1] + hit->scattering;
    }
    return count >= MIN_TRACK_HITS && isfinite(sum);
}

bool track_sample_add(struct track_sample *sample, const struct seed_columns *seeds, size_t layer_count)
{
    size_t room = MAX_SAMPLE_TRACKS - sample->count, wanted = seeds->n_phi < room ? seeds->n_phi : room;
    if (!ARRAY_RESERVE(sample->tracks, sample->capacity, sample->count + wanted))
        return false;
    // Seeds come in order of phi, and the beam needs all directions.
    for (size_t i = 0; i < wanted; i++)
        sample->count += take_seed(&sample->tracks[sample->count], seeds, i * seeds->n_phi / wanted, layer_count);
    return true;
}

double track_sample_floor(const struct track_sample *sample)
{
    double momenta[200];
    size_t count = sample->count < COUNT_OF(momenta) ? sample->count : COUNT_OF(momenta);
    for (size_t i = 0; i < count; i++)
        momenta[i] = 1 / fabs((double)sample->tracks[i * sample->count / count].q_over_pt);
    return quantile(momenta, count, 0.1);
}

static int by_value(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

double quantile(double *values, size_t count, double share)
{
    array_sort(values, count, sizeof *values, by_value);
    return values[(size_t)(share * (double)(count - 1))];
}
