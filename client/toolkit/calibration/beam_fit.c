#include "client/toolkit/calibration/beam_fit.h"

#include <stdlib.h>

#include "client/toolkit/calibration/matrix.h"
#include "client/toolkit/calibration/track_fit.h"
#include "client/toolkit/simulator/random.h"

enum {
    CROSSINGS_TRIED = 10000,
    MAX_VOTERS = 3000,
    STEPS = 40,
};

#define PEAK_WIDTH 0.05     // mm: what the search allows for the beam's own size
#define PEAK_DEVIATIONS 2.5 // a track within this many passes through the peak
#define MIN_CROSSING_SINE 0.02
#define MIN_ROUNDNESS 0.6

// A track near the beam: the points p with normal . p = d0.
struct line {
    double normal[2], d0, variance;
};

struct lines {
    size_t count;
    struct line *items;
};

static bool make_lines(struct lines *lines, const struct track_sample *sample, const struct layer_values *layers)
{
    *lines = (struct lines){0, calloc(sample->count + 1, sizeof *lines->items)};
    for (size_t i = 0; lines->items && i < sample->count; i++) {
        const struct sample_track *track = &sample->tracks[i];
        struct plane_fit fit;
        double phi = track->phi;
        if (plane_fit(&fit, track, ERROR_ACROSS, sample->is_bent, layers))
            lines->items[lines->count++] = (struct line){{-sin(phi), cos(phi)}, track->d0, fit.origin_variance};
    }
    return lines->items;
}

static double miss(const struct line *line, const double point[2])
{
    return line->d0 - dot_product(line->normal, point, 2);
}

// 1 for a line through the point, and 0 from the edge of the peak on.
static double vote(const struct line *line, const double point[2])
{
    double distance = miss(line, point);
    double reach = PEAK_DEVIATIONS * PEAK_DEVIATIONS * (line->variance + PEAK_WIDTH * PEAK_WIDTH);
    return distance * distance < reach ? 1 - distance * distance / reach : 0;
}

// Tries the crossings of pairs of lines.
static void find_best_crossing(const struct lines *lines, double best[2])
{
    struct random random = {0};
    size_t stride = lines->count / MAX_VOTERS + 1;
    double most_votes = 0;
    for (int i = 0; i < CROSSINGS_TRIED; i++) {
        const struct line *a = &lines->items[random_bits(&random) % lines->count];
        const struct line *b = &lines->items[random_bits(&random) % lines->count];
        double sine = a->normal[0] * b->normal[1] - a->normal[1] * b->normal[0], votes = 0;
        if (fabs(sine) < MIN_CROSSING_SINE)
            continue;
        const double point[2] = {(a->d0 * b->normal[1] - b->d0 * a->normal[1]) / sine,
                                 (b->d0 * a->normal[0] - a->d0 * b->normal[0]) / sine};
        for (size_t voter = 0; voter < lines->count; voter += stride)
            votes += vote(&lines->items[voter], point);
        if (votes > most_votes) {
            most_votes = votes;
            best[0] = point[0];
            best[1] = point[1];
        }
    }
}

bool beam_find(struct beam_peak *peak, const struct track_sample *sample, const struct layer_values *layers)
{
    *peak = (struct beam_peak){0};
    struct lines lines;
    if (!make_lines(&lines, sample, layers))
        return false;
    if (lines.count > 0)
        find_best_crossing(&lines, peak->offset);
    double cosines = 0, sines = 0; // of twice the angle, so that opposite tracks add up
    for (const struct line *line = lines.items; line < lines.items + lines.count; line++) {
        if (vote(line, peak->offset) == 0)
            continue;
        peak->tracks++;
        cosines += line->normal[0] * line->normal[0] - line->normal[1] * line->normal[1];
        sines += 2 * line->normal[0] * line->normal[1];
    }
    peak->share = lines.count ? (double)peak->tracks / (double)lines.count : 0;
    peak->is_surrounded = hypot(cosines, sines) < (1 - MIN_ROUNDNESS) * (double)peak->tracks;
    free(lines.items);
    return true;
}

struct beam {
    double offset[2], covariance[4];
    struct estimate variance; // of the collisions' x and y
    double tracks;            // counted by their weights
};

// One step of reweighted least squares for the position, and of scoring for the spread. Only the lines up to
// `max_variance` tell the spread: the others' d0 is mostly scattering, in material that no residual shows.
static bool improve(struct beam *beam, const struct lines *lines, double max_variance)
{
    double information[4] = {0}, score[2] = {0}, spread_information = 0, spread_score = 0, scale = 1;
    beam->tracks = 0;
    for (const struct line *line = lines->items; line < lines->items + lines->count; line++) {
        double distance = miss(line, beam->offset), variance = line->variance + beam->variance.value;
        struct outlier_weight outlier = outlier_weight(distance * distance / variance, 1);
        double weight = outlier.weight / variance;
        beam->tracks += outlier.weight;
        scale = outlier.variance_scale;
        for (int i = 0; i < 4; i++)
            information[i] += weight * line->normal[i / 2] * line->normal[i % 2];
        for (int i = 0; i < 2; i++)
            score[i] += weight * line->normal[i] * distance;
        if (line->variance <= max_variance) {
            spread_information += weight / variance / 2;
            spread_score += weight / variance / 2 * (scale * distance * distance - variance);
        }
    }
    if (!matrix_invert(information, 2) || !(spread_information > 0))
        return false;
    for (int i = 0; i < 2; i++)
        beam->offset[i] += dot_product(&information[2 * i], score, 2);
    for (int i = 0; i < 4; i++)
        beam->covariance[i] = scale * information[i];
    beam->variance = (struct estimate){fmax(beam->variance.value + spread_score / spread_information, 0),
                                       scale / sqrt(spread_information)};
    return true;
}

static bool fit_beam(struct beam *beam, const struct lines *lines, double *scratch)
{
    if (lines->count < MIN_TRACKS)
        return false;
    for (size_t i = 0; i < lines->count; i++)
        scratch[i] = lines->items[i].variance;
    double median = quantile(scratch, lines->count, 0.5);
    *beam = (struct beam){.variance.value = PEAK_WIDTH * PEAK_WIDTH};
    for (int step = 0; step < STEPS; step++)
        if (!improve(beam, lines, median))
            return false;
    return beam->tracks >= MIN_TRACKS / 2.0;
}

bool beam_measure(struct detector_values *found, const struct detector_values *trial, const struct track_sample *sample)
{
    struct lines lines;
    struct beam beam;
    double *scratch = calloc(sample->count + 1, sizeof *scratch);
    bool has_memory = make_lines(&lines, sample, found->layers) && scratch;
    if (has_memory && fit_beam(&beam, &lines, scratch)) {
        for (int i = 0; i < 2; i++)
            found->beam[i] =
                (struct estimate){clamp_beam(trial->beam[i].value + beam.offset[i]), sqrt(beam.covariance[3 * i])};
        found->beam_spread = estimate_root(beam.variance);
    }
    free(lines.items);
    free(scratch);
    return has_memory;
}
