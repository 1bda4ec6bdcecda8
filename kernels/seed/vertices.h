// The collisions along the beam, from the seeds so far. Each track adds a bump as wide as its error to a histogram of
// z0, whose peaks are the first guesses. Tracks then choose their likeliest vertex, and each vertex moves to the mean
// of its tracks, a few times over. All sums are of integers. One block does it all.
#ifndef GBTS_KERNELS_SEED_VERTICES_H
#define GBTS_KERNELS_SEED_VERTICES_H

#include "kernels/seed/material.h"
#include "kernels/verdict.h"

enum {
    VERTEX_REACH = 64, // bins: no track belongs to a peak that is further off
    VERTEX_PASSES = 3,
    MIN_VERTEX_TRACKS = 2,
};

#define BUMP_SIGMAS 2.5F // its half width
#define BUMP_AREA 4096.0F
// Of a track's z0 about its vertex, and of its d0 about the beam.
#define MAX_VERTEX_CHI2 25.0F
// Errors have long tails: they follow Student's law with this many degrees of freedom.
#define VERTEX_DEGREES 3.0F
// MeV. A stiffer track counts as this, since chance makes such tracks too.
#define MAX_VERTEX_PT 20000.0F
// Weights, in 1 / mm^2, and their products with a distance are whole numbers of this.
#define WEIGHT_STEP (1.0F / 4096)
// mm^2. It bounds those numbers.
#define MIN_Z0_VARIANCE 1e-6F

struct vertex_scratch {
    uint32_t by_bin[Z0_BINS + 1]; // the histogram, then the number of peaks before each bin, and last the keys
    uint32_t vertex_count;
};

KERNEL_FN float z0_bin_width(const struct event *event)
{
    return 2 * max_float(event->cuts.physics.max_z0, 1) / Z0_BINS;
}

// The bins within that many of the one that holds z.
KERNEL_FN struct span z0_bins_round(const struct event *event, float z, uint32_t reach)
{
    uint32_t bin = (uint32_t)clamp_float(z / z0_bin_width(event) + 0.5F * Z0_BINS, 0, Z0_BINS - 1);
    struct span bins = {bin - min_u32(bin, reach), min_u32(bin + reach + 1, Z0_BINS)};
    return bins;
}

KERNEL_FN float z0_of_bin(const struct event *event, uint32_t bin)
{
    return ((float)bin + 0.5F - 0.5F * Z0_BINS) * z0_bin_width(event);
}

KERNEL_FN struct vertex_track vertex_track_of(const struct event *event, struct placed_survivor placed)
{
    const struct track *track = &event->buffers.tracks[placed.track];
    const struct covariance covariance = covariance_at_beam(event, track);
    bool is_prompt = square(track->d0) <= MAX_VERTEX_CHI2 * (covariance.d0 + square(event->cuts.beam_spread));
    float scale = square(event->cuts.q_over_pt_per_curvature);
    float per_pt2 = scale * (square(track->parameters.curvature) + covariance.curvature);
    struct vertex_track brief = {
        track->parameters.z0,
        max_float(covariance.z0, MIN_Z0_VARIANCE),
        scale > 0 ? (uint32_t)(1 / max_float(per_pt2, 1 / square(MAX_VERTEX_PT))) : 0,
        is_prompt ? (uint32_t)(placed.seed_hits[0] != 0) + (placed.seed_hits[1] != 0) : 0,
    };
    return brief;
}

KERNEL_FN void vertices_add_bump(const struct event *event, struct vertex_track track, uint32_t *histogram)
{
    float step = z0_bin_width(event), half_width = BUMP_SIGMAS * sqrtf(track.variance + step * step);
    float per_half_width = 1 / half_width, height = BUMP_AREA * step * per_half_width;
    const struct span bins = z0_bins_round(event, track.z0, (uint32_t)min_float(half_width / step + 1, VERTEX_REACH));
    float first = (z0_of_bin(event, bins.begin) - track.z0) * per_half_width, stride = step * per_half_width;
    for (uint32_t bin = bins.begin; bin < bins.end; bin++) {
        float inside = 1 - square(first + stride * (float)(bin - bins.begin));
        if (inside > 0)
            atomic_add_u32(&histogram[bin], (uint32_t)(height * inside * inside));
    }
}

// Of equal bins, the first is the peak.
KERNEL_FN bool bin_is_peak(const uint32_t *histogram, uint32_t bin)
{
    bool is_peak = histogram[bin] > 0;
    for (uint32_t step = 1; is_peak && step < PEAK_SPACING; step++)
        is_peak = (bin < step || histogram[bin - step] < histogram[bin]) &&
                  (bin + step >= Z0_BINS || histogram[bin + step] <= histogram[bin]);
    return is_peak;
}

// Returns their number, and turns the histogram into the number of peaks before each bin.
KERNEL_FN uint32_t vertices_find_peaks(const struct event *event, uint32_t *by_bin)
{
    struct peak *peaks = event->buffers.peaks;
    const struct span bins = lane_span(Z0_BINS);
    uint32_t own = 0, count;
    for (uint32_t bin = bins.begin; bin < bins.end; bin++)
        own += bin_is_peak(by_bin, bin);
    uint32_t first = block_scan(own, &count), next = first;
    for (uint32_t bin = bins.begin; bin < bins.end; bin++) {
        if (bin_is_peak(by_bin, bin)) {
            const struct peak peak = {z0_of_bin(event, bin), (float)by_bin[bin], bin, 0, 0, 0, 0, 0, 0};
            peaks[next++] = peak;
        }
    }
    block_barrier(); // the histogram is no longer read
    for (uint32_t bin = bins.begin; bin < bins.end; bin++) {
        by_bin[bin] = first;
        first += first < next && peaks[first].bin == bin;
    }
    if (lane_index() == 0)
        by_bin[Z0_BINS] = count;
    block_barrier(); // the peaks can be looked up
    return count;
}

// Student's density, but for a factor, is the square of this. The track's weight goes with it.
KERNEL_FN float vertex_trust(float chi2)
{
    return VERTEX_DEGREES / (VERTEX_DEGREES + chi2);
}

// The track's likeliest peak, or NONE. A peak's own place is uncertain by a bin.
KERNEL_FN uint32_t peak_of_track(const struct event *event, struct vertex_track track, const uint32_t *peaks_before,
                                 float *trust)
{
    const struct span bins = z0_bins_round(event, track.z0, VERTEX_REACH);
    float best = 0, per_variance = 1 / (track.variance + square(0.5F * z0_bin_width(event)));
    uint32_t chosen = NONE;
    for (uint32_t index = peaks_before[bins.begin]; track.seeds > 0 && index < peaks_before[bins.end]; index++) {
        const struct peak *peak = &event->buffers.peaks[index];
        float chi2 = square(track.z0 - peak->z) * per_variance;
        float likelihood = chi2 <= MAX_VERTEX_CHI2 ? peak->size * square(vertex_trust(chi2)) : 0;
        if (likelihood > best) {
            best = likelihood;
            chosen = index;
            *trust = vertex_trust(chi2);
        }
    }
    return chosen;
}

KERNEL_FN void peak_add_track(struct peak *peak, struct vertex_track track, float trust)
{
    float weight = trust / (track.variance * WEIGHT_STEP);
    atomic_add_u32(&peak->tracks, 1);
    atomic_add_u32(&peak->seeds, track.seeds);
    atomic_add_u64(&peak->sum_pt2, track.pt2);
    atomic_add_u64(&peak->weight, (uint64_t)weight + 1);
    atomic_add_u64(&peak->pull, (uint64_t)(int64_t)(weight * (track.z0 - peak->z)));
}

// One with too few tracks gets the size 0, and no further track.
KERNEL_FN void peak_move(struct peak *peak)
{
    peak->size = peak->tracks >= MIN_VERTEX_TRACKS ? (float)peak->tracks : 0;
    if (peak->size > 0)
        peak->z += (float)(int64_t)peak->pull / (float)peak->weight;
}

KERNEL_FN void vertices_gather_tracks(const struct event *event, uint32_t peak_count, const uint32_t *peaks_before)
{
    const struct buffers *buffers = &event->buffers;
    FOR_EACH_LANE_ITEM(i, peak_count) {
        struct peak *peak = &buffers->peaks[i];
        peak->tracks = peak->seeds = 0;
        peak->sum_pt2 = peak->weight = peak->pull = 0;
    }
    block_barrier(); // the sums are zero
    FOR_EACH_LANE_ITEM(i, event->tally->accepted) {
        float trust = 0;
        uint32_t peak = buffers->track_peak[i] = peak_of_track(event, buffers->vertex_tracks[i], peaks_before, &trust);
        if (peak != NONE)
            peak_add_track(&buffers->peaks[peak], buffers->vertex_tracks[i], trust);
    }
    block_barrier(); // the sums are complete
    FOR_EACH_LANE_ITEM(i, peak_count)
        peak_move(&buffers->peaks[i]);
    block_barrier(); // the peaks have moved
}

// Hardest first, then the one with the most tracks, which decides if there is no field. A key is two words.
KERNEL_FN void vertices_rank(const struct event *event, uint32_t peak_count, struct vertex_scratch *scratch)
{
    struct peak *peaks = event->buffers.peaks;
    uint32_t *hardness = scratch->by_bin, *tie_break = hardness + MAX_PEAKS;
    FOR_EACH_LANE_ITEM(i, peak_count) {
        peaks[i].rank = NONE;
        if (peaks[i].size == 0)
            continue;
        uint32_t place = atomic_add_u32(&scratch->vertex_count, 1);
        hardness[place] = float_bits((float)peaks[i].sum_pt2);
        tie_break[place] = min_u32(peaks[i].tracks, UINT16_MAX) << 16 | i;
    }
    block_barrier(); // the keys are listed
    FOR_EACH_LANE_ITEM(place, scratch->vertex_count) {
        uint32_t rank = 0, own = hardness[place], own_tie_break = tie_break[place];
        for (uint32_t other = 0; other < scratch->vertex_count; other++)
            rank += hardness[other] != own ? hardness[other] > own : tie_break[other] > own_tie_break;
        struct peak *peak = &peaks[own_tie_break & UINT16_MAX];
        const struct vertex vertex = {peak->z, 1 / sqrtf((float)peak->weight * WEIGHT_STEP), float_from_bits(own),
                                      peak->seeds};
        event->buffers.vertices[peak->rank = rank] = vertex;
    }
    if (lane_index() == 0)
        event->tally->vertices = scratch->vertex_count;
    block_barrier(); // the peaks have their ranks
}

// For one block.
KERNEL_FN void vertices_find(const struct event *event, struct vertex_scratch *scratch)
{
    const struct buffers *buffers = &event->buffers;
    uint32_t track_count = event->tally->accepted, *by_bin = scratch->by_bin;
    FOR_EACH_LANE_ITEM(bin, Z0_BINS)
        by_bin[bin] = 0;
    if (lane_index() == 0)
        scratch->vertex_count = 0;
    block_barrier(); // the histogram is empty
    FOR_EACH_LANE_ITEM(i, track_count) {
        const struct vertex_track track = buffers->vertex_tracks[i] = vertex_track_of(event, buffers->placed[i]);
        if (track.seeds > 0)
            vertices_add_bump(event, track, by_bin);
    }
    block_barrier(); // the histogram is complete
    uint32_t peak_count = vertices_find_peaks(event, by_bin);
    for (uint32_t pass = 0; pass < VERTEX_PASSES; pass++)
        vertices_gather_tracks(event, peak_count, by_bin);
    vertices_rank(event, peak_count, scratch);
    FOR_EACH_LANE_ITEM(i, track_count) {
        uint32_t peak = buffers->track_peak[i];
        buffers->tracks[buffers->placed[i].track].vertex = peak == NONE ? NONE : buffers->peaks[peak].rank;
    }
}

#endif
