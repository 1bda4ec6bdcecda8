#include "client/toolkit/calibration/layer_fit.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/calibration/matrix.h"
#include "client/toolkit/calibration/track_fit.h"

// A group of layers shares three parameters, in each of which the covariance of the hits is linear: the squares of the
// two errors, and a factor on the geometry's material.
enum {
    PARAMETERS = MATERIAL + 1,
    LAYER_KINDS = GBTS__LAYER__TYPE__OTHER + 1,
    MAX_STEPS = 30,
    MAX_SEPARATE_LAYERS = 256, // the cost grows with the cube. More layers get the values of their kinds
};

enum level {
    WHOLE_DETECTOR,
    EACH_KIND,
    EACH_LAYER,
    LEVELS,
};

// How far a group is expected to lie from the level above, as a share of a hit's whole variance or of the material.
static const double prior_widths[LEVELS][PARAMETERS] = {{100, 100, 100}, {1, 1, 0.5}, {0.6, 0.6, 0.4}};

#define SETTLED_STEP 0.1 // standard deviations
#define MIN_MATERIAL 1e-4
#define MAX_MATERIAL_ERROR 0.35 // as a share of the value

struct parameter {
    struct estimate fitted, prior;
    double score; // the slope of the log likelihood
    bool is_held; // at its lower bound
};

struct layer_fit {
    const struct track_sample *sample;
    const Gbts__Geometry *geometry;
    double pitch_variance[PLANES]; // of a typical hit
    bool fits_material;

    enum level level, last_level;
    size_t size;                  // of the next two
    struct parameter *parameters; // group by group
    double *information;
    struct layer_values *layers; // what the parameters stand for
    double tracks;               // that fit, counted by their weights
};

static size_t first_parameter(const struct layer_fit *fit, enum level level, size_t layer)
{
    size_t group = level == EACH_LAYER ? layer : level == EACH_KIND ? (size_t)fit->geometry->layers[layer]->type : 0;
    return PARAMETERS * group;
}

static double base_material(const struct layer_fit *fit, size_t layer)
{
    return fmax(fit->geometry->layers[layer]->material, MIN_MATERIAL);
}

static void set_layers(struct layer_fit *fit)
{
    for (size_t i = 0; i < fit->geometry->n_layers; i++) {
        const struct parameter *group = &fit->parameters[first_parameter(fit, fit->level, i)];
        struct estimate *of = fit->layers[i].of, factor = group[MATERIAL].fitted;
        for (int plane = 0; plane < PLANES; plane++)
            of[plane] = estimate_root(group[plane].fitted);
        if (fit->fits_material)
            of[MATERIAL] = (struct estimate){fmax(factor.value * base_material(fit, i), MIN_MATERIAL),
                                             factor.error * base_material(fit, i)};
    }
}

// One hit's error or kink. It adds parameter * scale * shape shape' to the covariance of the hits.
struct source {
    size_t parameter;
    double scale;
    double shape[MAX_TRACK_HITS], weighted_shape[MAX_TRACK_HITS];
};

static size_t list_sources(const struct layer_fit *fit, const struct sample_track *track, int plane,
                           const struct plane_fit *result, struct source *sources)
{
    size_t hits = track->hit_count, count = 0;
    for (size_t i = 0; i < hits; i++) {
        const struct sample_hit *hit = &track->hits[i];
        size_t first = first_parameter(fit, fit->level, hit->layer);
        sources[count] = (struct source){.parameter = first + plane, .scale = result->stretch};
        sources[count++].shape[i] = 1;
        // A kink at either end leaves no trace in the residuals.
        if (!fit->fits_material || i == 0 || i == hits - 1)
            continue;
        struct source *kink = &sources[count++];
        kink->parameter = first + MATERIAL;
        kink->scale = result->stretch * hit->scattering * base_material(fit, hit->layer);
        for (size_t moved = 0; moved < hits; moved++)
            kink->shape[moved] = kink_lever(track, i, moved);
    }
    for (struct source *source = sources; source < sources + count; source++)
        for (size_t i = 0; i < hits; i++)
            source->weighted_shape[i] = dot_product(&result->weight[i * hits], source->shape, hits);
    return count;
}

static void add_plane(struct layer_fit *fit, const struct sample_track *track, int plane,
                      const struct plane_fit *result, struct outlier_weight outlier)
{
    struct source sources[2 * MAX_TRACK_HITS];
    size_t hits = track->hit_count, count = list_sources(fit, track, plane, result, sources);
    for (const struct source *a = sources; a < sources + count; a++) {
        double seen = dot_product(a->shape, result->weighted_residual, hits), factor = outlier.weight * a->scale / 2;
        double expected = dot_product(a->shape, a->weighted_shape, hits);
        fit->parameters[a->parameter].score += factor * (outlier.variance_scale * seen * seen - expected);
        for (const struct source *b = sources; b <= a; b++) {
            double overlap = dot_product(a->shape, b->weighted_shape, hits);
            double information = factor * b->scale * overlap * overlap;
            fit->information[a->parameter * fit->size + b->parameter] += information;
            if (b != a)
                fit->information[b->parameter * fit->size + a->parameter] += information;
        }
    }
}

static void add_track(struct layer_fit *fit, const struct sample_track *track)
{
    struct plane_fit planes[PLANES];
    for (int plane = 0; plane < PLANES; plane++)
        if (!plane_fit(&planes[plane], track, plane, fit->sample->is_bent, fit->layers))
            return;
    struct outlier_weight outlier =
        outlier_weight(planes[0].chi2 + planes[1].chi2, planes[0].freedom + planes[1].freedom);
    fit->tracks += outlier.weight;
    for (int plane = 0; plane < PLANES; plane++)
        add_plane(fit, track, plane, &planes[plane], outlier);
}

static void sum_likelihood(struct layer_fit *fit)
{
    memset(fit->information, 0, fit->size * fit->size * sizeof *fit->information);
    for (size_t i = 0; i < fit->size; i++) {
        struct parameter *parameter = &fit->parameters[i];
        double weight = 1 / (parameter->prior.error * parameter->prior.error);
        parameter->score = weight * (parameter->prior.value - parameter->fitted.value);
        fit->information[i * fit->size + i] = weight;
    }
    fit->tracks = 0;
    set_layers(fit);
    for (size_t i = 0; i < fit->sample->count; i++)
        add_track(fit, &fit->sample->tracks[i]);
}

// A parameter that would go below 0 must not drag the others along.
static void hold_at_bounds(struct layer_fit *fit)
{
    for (size_t i = 0; i < fit->size; i++) {
        struct parameter *parameter = &fit->parameters[i];
        parameter->is_held = parameter->fitted.value == 0 && parameter->score <= 0;
        for (size_t j = 0; parameter->is_held && j < fit->size; j++)
            if (j != i)
                fit->information[i * fit->size + j] = fit->information[j * fit->size + i] = 0;
    }
}

// Fisher's method of scoring. False when the likelihood has no maximum to go to.
static bool maximise(struct layer_fit *fit)
{
    bool is_settled = false;
    for (int step = 0; step < MAX_STEPS && !is_settled; step++) {
        sum_likelihood(fit);
        hold_at_bounds(fit);
        if (!matrix_invert(fit->information, fit->size))
            return false;
        is_settled = true;
        for (size_t i = 0; i < fit->size; i++) {
            const double *covariance = &fit->information[i * fit->size];
            struct estimate *fitted = &fit->parameters[i].fitted;
            double value = fitted->value;
            for (size_t j = 0; j < fit->size; j++)
                value += covariance[j] * fit->parameters[j].score;
            if (!isfinite(value))
                return false;
            value = fmax(value, 0);
            is_settled &= fabs(value - fitted->value) <= SETTLED_STEP * sqrt(covariance[i]);
            *fitted = (struct estimate){value, sqrt(covariance[i])};
        }
    }
    set_layers(fit);
    return true;
}

// Each group starts from the one above it, which is also its prior.
static void enter_level(struct layer_fit *fit, enum level level, const struct parameter *above)
{
    size_t layers = fit->geometry->n_layers;
    fit->level = level;
    fit->size = PARAMETERS * (level == EACH_LAYER ? layers : level == EACH_KIND ? LAYER_KINDS : 1);
    for (size_t i = 0; i < fit->size; i++) {
        size_t quantity = i % PARAMETERS;
        struct estimate from =
            above[(level == EACH_LAYER ? first_parameter(fit, EACH_KIND, i / PARAMETERS) : 0) + quantity].fitted;
        double whole = from.value + (quantity == MATERIAL ? from.error : fit->pitch_variance[quantity]);
        fit->parameters[i] = (struct parameter){
            .fitted = from, .prior = {from.value, hypot(prior_widths[level][quantity] * whole, from.error)}};
    }
}

// The means over all hits. That of the pitch's variance is geometric, as the hits' angles spread it widely.
static void average_start(struct layer_fit *fit, const struct detector_values *start, struct parameter *means)
{
    double hits = 0, logarithms[PLANES] = {0}, sums[PARAMETERS] = {0};
    for (const struct sample_track *track = fit->sample->tracks; track < fit->sample->tracks + fit->sample->count;
         track++) {
        for (const struct sample_hit *hit = track->hits; hit < track->hits + track->hit_count; hit++) {
            const struct estimate *of = start->layers[hit->layer].of;
            hits++;
            logarithms[ERROR_ACROSS] += log((double)hit->variance[ERROR_ACROSS]);
            logarithms[ERROR_ALONG] += log(hit->variance[ERROR_ALONG] / pow(cosh((double)track->eta), 2));
            for (int plane = 0; plane < PLANES; plane++)
                sums[plane] += of[plane].value * of[plane].value;
            sums[MATERIAL] += fmax(of[MATERIAL].value / base_material(fit, hit->layer), 1);
        }
    }
    for (int plane = 0; plane < PLANES; plane++)
        fit->pitch_variance[plane] = exp(logarithms[plane] / hits);
    for (int i = 0; i < PARAMETERS; i++)
        means[i].fitted = (struct estimate){sums[i] / hits, 0};
}

static bool fit_levels(struct layer_fit *fit, const struct detector_values *assumed,
                       const struct detector_values *start)
{
    struct parameter above[PARAMETERS * LAYER_KINDS];
    average_start(fit, start, above);
    for (enum level level = WHOLE_DETECTOR; level <= fit->last_level; level++) {
        enter_level(fit, level, above);
        if (!maximise(fit) || fit->tracks < MIN_TRACKS / 2.0)
            return false;
        if (level < EACH_LAYER)
            memcpy(above, fit->parameters, fit->size * sizeof *above);
        struct estimate factor = fit->parameters[MATERIAL].fitted;
        if (level == WHOLE_DETECTOR && factor.error > MAX_MATERIAL_ERROR * fmax(factor.value, 1)) {
            fit->fits_material = false;
            memcpy(fit->layers, assumed->layers, assumed->layer_count * sizeof *fit->layers);
        }
    }
    return true;
}

// A layer that gives no hits still scatters, and only its neighbours' material can allow for that.
static void take_fitted(const struct layer_fit *fit, struct detector_values *found)
{
    bool has_blank_layer[LAYER_KINDS] = {0};
    for (size_t i = 0; i < found->layer_count; i++)
        has_blank_layer[first_parameter(fit, EACH_KIND, i) / PARAMETERS] |= found->layers[i].hits == 0;
    for (size_t i = 0; i < found->layer_count; i++) {
        bool keeps_material = has_blank_layer[first_parameter(fit, EACH_KIND, i) / PARAMETERS] &&
                              fit->layers[i].of[MATERIAL].value < base_material(fit, i);
        for (int quantity = 0; quantity < PARAMETERS; quantity++) {
            struct estimate *estimate = &found->layers[i].of[quantity];
            if (quantity != MATERIAL || !keeps_material)
                *estimate = fit->layers[i].of[quantity];
            estimate->value = fmin(estimate->value, layer_quantities[quantity].max);
        }
    }
}

bool layers_measure(struct detector_values *found, const struct detector_values *start,
                    const struct track_sample *sample, const Gbts__Geometry *geometry)
{
    for (size_t i = 0; i < sample->count; i++)
        for (size_t hit = 0; hit < sample->tracks[i].hit_count; hit++)
            found->layers[sample->tracks[i].hits[hit].layer].hits++;
    if (sample->count < MIN_TRACKS)
        return true;
    bool are_separate = geometry->n_layers <= MAX_SEPARATE_LAYERS;
    size_t most = PARAMETERS * ((are_separate ? geometry->n_layers : 0) + LAYER_KINDS);
    struct layer_fit fit = {sample,
                            geometry,
                            .fits_material = true,
                            .last_level = are_separate ? EACH_LAYER : EACH_KIND,
                            .parameters = calloc(most, sizeof *fit.parameters),
                            .information = calloc(most * most, sizeof *fit.information),
                            .layers = calloc(geometry->n_layers + 1, sizeof *fit.layers)};
    bool has_memory = fit.parameters && fit.information && fit.layers;
    if (has_memory && fit_levels(&fit, found, start))
        take_fitted(&fit, found);
    free(fit.parameters);
    free(fit.information);
    free(fit.layers);
    return has_memory;
}
