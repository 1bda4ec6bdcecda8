#include "client/toolkit/calibration/length_fit.h"

#include <stdlib.h>

#include "client/toolkit/calibration/track_fit.h"

enum {
    LAYER_KINDS = GBTS__LAYER__TYPE__OTHER + 1,
    MIN_CLUSTERS = 50,
    PRIOR_CLUSTERS = 50, // a layer's kind counts as this many of its own
    ROUNDS = 8,
};

#define WHOLE_CELL_VARIANCE (1.0 / 6) // each end of a cluster is rounded to a cell
#define MAX_DEVIATIONS 5              // a residual beyond this many counts as this many
#define MIN_SPREAD 0.01               // since a stored 0 means not measured
#define MAX_HIT_CHI2 8.0              // so that one broken cluster does not condemn its track
#define DOUBT_DEVIATIONS 1.5          // of a track's chi2 from its lengths

struct moments {
    double weight, square, fourth;
};

struct layer_lengths {
    struct moments sums;
    struct estimate variance;
};

static double track_weight(const struct sample_track *track, bool is_bent, const struct layer_values *layers)
{
    struct plane_fit across, along;
    if (!plane_fit(&across, track, ERROR_ACROSS, is_bent, layers) ||
        !plane_fit(&along, track, ERROR_ALONG, is_bent, layers))
        return 0;
    return fmin(outlier_weight(across.chi2 + along.chi2, across.freedom + along.freedom).weight, 1);
}

static void add_moments(struct moments *to, struct moments from, double factor)
{
    to->weight += factor * from.weight;
    to->square += factor * from.square;
    to->fourth += factor * from.fourth;
}

// Whether the track's lengths, but for that of one hit, are worse than a true track's usually are.
static bool is_doubtful(const struct sample_track *track, const struct sample_hit *left_out,
                        const struct layer_lengths *layers)
{
    double chi2 = 0, count = 0;
    for (const struct sample_hit *hit = track->hits; hit < track->hits + track->hit_count; hit++) {
        double variance = layers[hit->layer].variance.value;
        if (hit == left_out || !isfinite(hit->length_residual) || variance == 0)
            continue;
        chi2 += fmin(pow(hit->length_residual, 2) / fmax(variance, WHOLE_CELL_VARIANCE), MAX_HIT_CHI2);
        count++;
    }
    return chi2 > count + DOUBT_DEVIATIONS * sqrt(2 * count);
}

// A cluster is chosen by the others of its track, since its own length would bias the result.
static void sum_layers(struct layer_lengths *layers, const struct track_sample *sample, const double *weights)
{
    for (size_t i = 0; i < sample->count; i++) {
        const struct sample_track *track = &sample->tracks[i];
        for (const struct sample_hit *hit = track->hits; hit < track->hits + track->hit_count; hit++) {
            if (!isfinite(hit->length_residual) || is_doubtful(track, hit, layers))
                continue;
            struct layer_lengths *layer = &layers[hit->layer];
            double limit = MAX_DEVIATIONS * MAX_DEVIATIONS * fmax(layer->variance.value, WHOLE_CELL_VARIANCE);
            double square = fmin((double)hit->length_residual * hit->length_residual, limit);
            add_moments(&layer->sums, (struct moments){1, square, square * square}, weights[i]);
        }
    }
}

static void drop_doubtful(struct track_sample *sample, const struct layer_lengths *layers)
{
    size_t kept = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (!is_doubtful(&sample->tracks[i], NULL, layers))
            sample->tracks[kept++] = sample->tracks[i];
    sample->count = kept;
}

static void update_variances(struct layer_lengths *layers, const Gbts__Geometry *geometry)
{
    struct moments kinds[LAYER_KINDS] = {0};
    for (size_t i = 0; i < geometry->n_layers; i++)
        add_moments(&kinds[geometry->layers[i]->type], layers[i].sums, 1);
    for (size_t i = 0; i < geometry->n_layers; i++) {
        struct moments sums = layers[i].sums, kind = kinds[geometry->layers[i]->type];
        layers[i] = (struct layer_lengths){.variance = ASSUMED(0)};
        if (kind.weight < MIN_CLUSTERS)
            continue;
        add_moments(&sums, kind, PRIOR_CLUSTERS / kind.weight);
        double mean = sums.square / sums.weight, scatter = fmax(sums.fourth / sums.weight - mean * mean, 0);
        layers[i].variance = (struct estimate){mean, sqrt(scatter / fmin(sums.weight, kind.weight))};
    }
}

bool lengths_measure(struct detector_values *found, const struct detector_values *start, struct track_sample *sample,
                     const Gbts__Geometry *geometry)
{
    double *weights = calloc(sample->count + 1, sizeof *weights);
    struct layer_lengths *layers = calloc(geometry->n_layers + 1, sizeof *layers);
    bool has_memory = weights && layers;
    for (size_t i = 0; has_memory && i < sample->count; i++)
        weights[i] = track_weight(&sample->tracks[i], sample->is_bent, start->layers);
    for (int round = 0; has_memory && round < ROUNDS; round++) {
        sum_layers(layers, sample, weights);
        update_variances(layers, geometry);
    }
    for (size_t i = 0; has_memory && i < geometry->n_layers; i++) {
        struct estimate variance = layers[i].variance;
        if (!is_measured(variance))
            continue;
        variance.value = fmax(variance.value - WHOLE_CELL_VARIANCE, MIN_SPREAD * MIN_SPREAD);
        variance.value = fmin(variance.value, pow(layer_quantities[LENGTH_SPREAD].max, 2));
        found->layers[i].of[LENGTH_SPREAD] = estimate_root(variance);
    }
    if (has_memory)
        drop_doubtful(sample, layers);
    free(weights);
    free(layers);
    return has_memory;
}
