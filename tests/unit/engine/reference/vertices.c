// The vertices once more, from the result's own seeds: each track against every bin and every peak.
#include "tests/unit/engine/reference/reference.h"

enum {
    BINS = 8192,
    REACH = 64,
    PASSES = 3,
    NO_PEAK = -1,
};

struct member {
    double z0, variance, pt2;
    uint32_t seed, seeds; // its first, and how many it gives
    int bin, peak;
};

struct peak {
    int bin;
    double z, size, weight, sum_pt2;
    uint32_t seeds;
};

struct finder {
    double bin_width;
    size_t member_count;
    struct member *members;
    int peak_count;
    struct peak peaks[BINS];
};

static double centre_of(const struct finder *finder, int bin)
{
    return (bin + 0.5 - BINS / 2.0) * finder->bin_width;
}

static void list_members(const struct trial *trial, struct finder *finder)
{
    const struct engine_seeds *seeds = &trial->result.seeds;
    for (uint32_t i = 0; i < seeds->count; i++) {
        const float *covariance = seeds->covariance + (size_t)i * ENGINE_COVARIANCE_VALUES;
        if ((seeds->round && seeds->round[i] == ENGINE_ROUND_DISPLACED) ||
            pow(seeds->d0[i], 2) > 25 * (covariance[14] + pow(trial->calibration->beam_spread, 2))) {
            EXPECT(seeds->vertex[i] == ENGINE_NO_VERTEX, "seed %u misses the beam, but has a vertex", i);
        } else if (i > 0 && seeds->phi[i] == seeds->phi[i - 1] && seeds->z0[i] == seeds->z0[i - 1]) {
            finder->members[finder->member_count - 1].seeds++;
        } else {
            double pt2 = fmin(1 / (pow(seeds->q_over_pt[i], 2) + covariance[0]), 20000.0 * 20000);
            int bin = (int)fmin(seeds->z0[i] / finder->bin_width + BINS / 2.0, BINS - 1);
            finder->members[finder->member_count++] = (struct member){
                seeds->z0[i], fmax(covariance[9], 1e-6), trial->geometry->field != 0 ? pt2 : 0, i, 1, bin, NO_PEAK};
        }
    }
}

static void find_peaks(struct finder *finder)
{
    static double height[BINS];
    for (int bin = 0; bin < BINS; bin++) {
        height[bin] = 0;
        for (const struct member *track = finder->members; track < finder->members + finder->member_count; track++) {
            if (abs(bin - track->bin) > REACH)
                continue;
            double width = 2.5 * hypot(sqrt(track->variance), finder->bin_width);
            double shape = fmax(1 - pow((centre_of(finder, bin) - track->z0) / width, 2), 0);
            height[bin] += floor(4096 * finder->bin_width / width * shape * shape);
        }
    }
    for (int bin = 0; bin < BINS; bin++) {
        bool is_peak = height[bin] > 0;
        for (int other = bin - 2; other <= bin + 2; other++)
            is_peak &= other < 0 || other >= BINS ||
                       (other < bin ? height[other] < height[bin] : height[other] <= height[bin]);
        if (is_peak)
            finder->peaks[finder->peak_count++] = (struct peak){bin, centre_of(finder, bin), .size = height[bin]};
    }
}

static double chi2_of(const struct finder *finder, const struct member *track, const struct peak *peak)
{
    return pow(track->z0 - peak->z, 2) / (track->variance + pow(finder->bin_width / 2, 2));
}

static void choose_peak(const struct finder *finder, struct member *track)
{
    double best = 0;
    track->peak = NO_PEAK;
    for (int i = 0; i < finder->peak_count; i++) {
        double chi2 = chi2_of(finder, track, &finder->peaks[i]),
               likelihood = finder->peaks[i].size * pow(1 + chi2 / 3, -2);
        if (abs(finder->peaks[i].bin - track->bin) <= REACH && chi2 <= 25 && likelihood > best) {
            best = likelihood;
            track->peak = i;
        }
    }
}

static void move_peak(struct finder *finder, int index)
{
    struct peak *peak = &finder->peaks[index], moved = {.bin = peak->bin};
    for (const struct member *track = finder->members; track < finder->members + finder->member_count; track++) {
        if (track->peak != index)
            continue;
        double weight = 1 / track->variance / (1 + chi2_of(finder, track, peak) / 3);
        moved = (struct peak){peak->bin,
                              moved.z + weight * track->z0,
                              moved.size + 1,
                              moved.weight + weight,
                              moved.sum_pt2 + track->pt2,
                              moved.seeds + track->seeds};
    }
    moved.z = moved.size >= 2 ? moved.z / moved.weight : peak->z;
    moved.size *= moved.size >= 2;
    *peak = moved;
}

static bool vertex_agrees(const struct engine_vertices *vertices, uint32_t vertex, const struct peak *peak)
{
    if (vertex == ENGINE_NO_VERTEX || !peak || peak->size == 0)
        return vertex == ENGINE_NO_VERTEX && (!peak || peak->size == 0);
    double sigma = 1 / sqrt(peak->weight);
    return vertices->seeds[vertex] == peak->seeds && fabs(vertices->z[vertex] - peak->z) < 0.02 * sigma &&
           fabs(vertices->sigma_z[vertex] - sigma) < 0.01 * sigma &&
           fabs(vertices->sum_pt2[vertex] - peak->sum_pt2) <= 1e-4 * peak->sum_pt2;
}

static void check_order_and_counts(const struct engine_result *result)
{
    const struct engine_vertices *vertices = &result->vertices;
    for (uint32_t vertex = 0; vertex < vertices->count; vertex++) {
        uint32_t seeds = 0;
        for (uint32_t seed = 0; seed < result->seeds.count; seed++)
            seeds += result->seeds.vertex[seed] == vertex;
        EXPECT(seeds >= 2 && seeds == vertices->seeds[vertex], "vertex %u has %u seeds", vertex, seeds);
        EXPECT(vertex == 0 || vertices->sum_pt2[vertex] <= vertices->sum_pt2[vertex - 1], "vertex %u is out of order",
               vertex);
    }
}

// Rounding may give a track that lies midway to the other vertex, so a difference counts as doubtful.
void check_vertices(const struct trial *trial, struct coverage *seen)
{
    struct finder *finder = zeroed(1, sizeof *finder);
    finder->bin_width = 2 * setting(trial, "max-z0") / BINS;
    finder->members = zeroed(trial->result.seeds.count, sizeof *finder->members);
    list_members(trial, finder);
    find_peaks(finder);
    for (int pass = 0; pass < PASSES; pass++) {
        for (size_t i = 0; i < finder->member_count; i++)
            choose_peak(finder, &finder->members[i]);
        for (int i = 0; i < finder->peak_count; i++)
            move_peak(finder, i);
    }
    for (const struct member *track = finder->members; track < finder->members + finder->member_count; track++) {
        uint32_t vertex = trial->result.seeds.vertex[track->seed];
        seen->doubtful += !vertex_agrees(&trial->result.vertices, vertex,
                                         track->peak == NO_PEAK ? NULL : &finder->peaks[track->peak]);
        seen->special += vertex == ENGINE_NO_VERTEX;
    }
    seen->items += finder->member_count;
    check_order_and_counts(&trial->result);
    free(finder->members);
    free(finder);
}
