#include "proto/seed_monitor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

// The limits. Within them, the losses are a few tracks in a thousand.
#define MAX_BEAM_OFFSET 0.1      // mm
#define BEAM_SPREADS_ALLOWED 3.0 // beside that, as all the seeds may come from one collision
#define MAX_RESIDUAL_SCALE 1.35  // twice the material gives about 1.1
#define MIN_SEED_SHARE 0.7       // of the calibrated seeds for each node

// By how many standard deviations a figure must pass its limit to raise a cause, and to keep it raised.
#define RAISING_SIGMAS 4.0
#define KEEPING_SIGMAS 1.0

// Noise does not fall with the number of collisions, so quieter events than the calibration's give fewer seeds a node.
#define MIN_OCCUPANCY_SHARE 0.75
// Tracks come in collisions and jets, so the number of seeds varies more than a Poisson count does.
#define MIN_OVERDISPERSION 4.0

// The beam's fit takes d0 to have Student's distribution, whose long tails allow for decays and fakes.
#define D0_DEGREES_OF_FREEDOM 2.0
#define MIN_D0_WIDTH 1e-3 // mm
#define BEAM_RANGE 20.0   // mm: the error along a direction that no seed measures

enum {
    SEEDS_FROM_ONE_EVENT = MONITOR_SEEDS / 4,
    MIN_SEEDS = 30,        // for a figure
    FULL_HITS = 4,         // shorter seeds are too often fakes, and only some requests ask for them
    RECENT_NODES = 200000, // a few thousand seeds' worth
    FIT_ROUNDS = 16,
    DIRECTIONS = 16, // in half a turn
};

const char *const loss_cause_names[LOSS_CAUSES] = {"beam", "residuals", "seeds"};

static uint32_t hits_of(const struct monitor_event *event, size_t seed)
{
    return event->hit_start[seed + 1] - event->hit_start[seed];
}

static bool is_of_first_round(const struct monitor_event *event, size_t seed)
{
    return !event->round || event->round[seed] == 0;
}

// Without a field q/pT is exactly 0, and is not fitted. The median is Wilson and Hilferty's approximation.
static float chi2_ratio_of(const struct monitor_event *event, size_t seed)
{
    if (event->is_triplets || hits_of(event, seed) < FULL_HITS)
        return -1;
    float freedom = 2 * (float)hits_of(event, seed) - (event->q_over_pt[seed] == 0 ? 4.0F : 5.0F);
    float root = 1 - 2 / (9 * freedom);
    return event->chi2[seed] / (freedom * root * root * root);
}

size_t seed_monitor_add(struct seed_monitor *monitor, const struct monitor_event *event)
{
    size_t taken = MIN(event->seeds, SEEDS_FROM_ONE_EVENT);
    for (size_t i = 0; i < taken; i++) {
        size_t seed = i * event->seeds / taken;
        struct monitored_seed sample = {fabsf(event->q_over_pt[seed]), event->phi[seed], event->d0[seed],
                                        chi2_ratio_of(event, seed)};
        if (is_of_first_round(event, seed) && isfinite(sample.softness + sample.phi + sample.d0 + sample.chi2_ratio))
            monitor->seeds[monitor->seeds_taken++ % MONITOR_SEEDS] = sample;
    }
    if (event->is_triplets || event->is_restricted || event->nodes == 0)
        return taken;
    struct monitored_event counts = {.nodes = (uint32_t)event->nodes};
    for (size_t seed = 0; seed < event->seeds; seed++)
        counts.seeds += is_of_first_round(event, seed) && hits_of(event, seed) >= FULL_HITS;
    monitor->events[monitor->events_taken++ % MONITOR_EVENTS] = counts;
    return taken;
}

static int order_of(float a, float b)
{
    return (a > b) - (a < b);
}

static int by_value(const void *a, const void *b)
{
    return order_of(*(const float *)a, *(const float *)b);
}

static int stiffest_first(const void *left, const void *right)
{
    const struct monitored_seed *a = left, *b = right;
    int order = order_of(a->softness, b->softness);
    return order ? order : order_of(a->phi, b->phi);
}

// An event that is sent again and again must not seem to confirm itself. Gives how many are left.
static size_t sort_distinct(const struct seed_monitor *monitor, struct monitored_seed seeds[MONITOR_SEEDS])
{
    size_t count = MIN(monitor->seeds_taken, MONITOR_SEEDS), kept = 0;
    for (size_t i = 0; i < count; i++)
        seeds[i] = monitor->seeds[i];
    qsort(seeds, count, sizeof *seeds, stiffest_first);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || stiffest_first(&seeds[i], &seeds[kept - 1]) != 0)
            seeds[kept++] = seeds[i];
    return kept;
}

struct beam_fit {
    double x, y;
    double xx, xy, yy; // the covariance
    double width;      // of d0 about the fit
};

// A track from a beam that lies (x, y) from the one used has d0 = x * left_x + y * left_y.
struct impact {
    float left_x, left_y, d0;
};

// One round of least squares, in which each seed counts the less the further it lies from the round before.
static struct beam_fit refit_beam(const struct impact *impacts, size_t count, struct beam_fit before)
{
    const double freedom = D0_DEGREES_OF_FREEDOM, variance = before.width * before.width;
    const double prior = variance / (BEAM_RANGE * BEAM_RANGE);
    double xx = prior, xy = 0, yy = prior, x = 0, y = 0, squares = 0;
    for (const struct impact *at = impacts; at < impacts + count; at++) {
        double miss = at->d0 - before.x * at->left_x - before.y * at->left_y;
        double weight = (freedom + 1) * variance / (freedom * variance + miss * miss);
        xx += weight * at->left_x * at->left_x;
        xy += weight * at->left_x * at->left_y;
        yy += weight * at->left_y * at->left_y;
        x += weight * at->left_x * at->d0;
        y += weight * at->left_y * at->d0;
        squares += weight * miss * miss;
    }
    double determinant = xx * yy - xy * xy, scale = variance * (freedom + 3) / (freedom + 1) / determinant;
    return (struct beam_fit){(yy * x - xy * y) / determinant,
                             (xx * y - xy * x) / determinant,
                             scale * yy,
                             -scale * xy,
                             scale * xx,
                             fmax(sqrt(squares / (double)count), MIN_D0_WIDTH)};
}

// Like the next two, it sets its figures, and gives by how many standard deviations they pass their limit.
// Seeds from one region measure the beam in one direction only, so each direction is judged by itself.
static double judge_beam(const struct monitored_seed *seeds, size_t count, double spread,
                         struct monitor_reading *reading)
{
    reading->beam_offset_x = reading->beam_offset_y = reading->beam_offset_error = NAN;
    if (count < MIN_SEEDS)
        return 0;
    struct impact impacts[MONITOR_SEEDS];
    for (size_t i = 0; i < count; i++)
        impacts[i] = (struct impact){-sinf(seeds[i].phi), cosf(seeds[i].phi), seeds[i].d0};
    struct beam_fit fit = {.width = 1};
    for (int round = 0; round < FIT_ROUNDS; round++)
        fit = refit_beam(impacts, count, fit);
    reading->beam_offset_x = fit.x;
    reading->beam_offset_y = fit.y;
    reading->beam_offset_error = sqrt(fmax(fit.xx, fit.yy));
    double sigmas = -INFINITY;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        double x = cos(M_PI * direction / DIRECTIONS), y = sin(M_PI * direction / DIRECTIONS);
        double excess = fabs(fit.x * x + fit.y * y) - MAX_BEAM_OFFSET - BEAM_SPREADS_ALLOWED * spread;
        sigmas = fmax(sigmas, excess / sqrt(fit.xx * x * x + 2 * fit.xy * x * y + fit.yy * y * y));
    }
    return sigmas;
}

// Only the stiffer half counts: misplaced modules show most there, and unknown material least. The test is whether more
// than half of those lie above the limit, which assumes nothing about the shape of their distribution.
static double judge_residuals(const struct monitored_seed *seeds, size_t count, struct monitor_reading *reading)
{
    float ratios[MONITOR_SEEDS];
    size_t used = 0, above = 0;
    for (size_t i = 0; i < count && seeds[i].softness <= seeds[count / 2].softness; i++) {
        if (seeds[i].chi2_ratio < 0)
            continue;
        ratios[used++] = seeds[i].chi2_ratio;
        above += seeds[i].chi2_ratio > MAX_RESIDUAL_SCALE * MAX_RESIDUAL_SCALE;
    }
    reading->residual_scale = NAN;
    if (used < MIN_SEEDS)
        return 0;
    qsort(ratios, used, sizeof *ratios, by_value);
    reading->residual_scale = sqrtf(ratios[used / 2]);
    return (2 * (double)above - (double)used) / sqrt((double)used);
}

static double judge_seeds(const struct seed_monitor *monitor, struct monitor_reading *reading)
{
    double seeds = 0, nodes = 0, seeds_seeds = 0, seeds_nodes = 0, nodes_nodes = 0;
    uint64_t events = 0;
    while (events < MIN(monitor->events_taken, MONITOR_EVENTS) && nodes < RECENT_NODES) {
        struct monitored_event event = monitor->events[(monitor->events_taken - ++events) % MONITOR_EVENTS];
        seeds += event.seeds;
        nodes += event.nodes;
        seeds_seeds += (double)event.seeds * event.seeds;
        seeds_nodes += (double)event.seeds * event.nodes;
        nodes_nodes += (double)event.nodes * event.nodes;
    }
    double ratio = reading->seeds_per_node = events > 0 ? seeds / nodes : NAN;
    double least = MIN_SEED_SHARE * monitor->assumed.seeds_per_node * nodes;
    if (least == 0 || nodes < MIN_OCCUPANCY_SHARE * monitor->assumed.nodes_per_event * (double)events)
        return 0;
    double scatter =
        seeds_seeds - 2 * ratio * seeds_nodes + ratio * ratio * nodes_nodes; // of the events about the ratio
    return (least - seeds) / sqrt(fmax(MIN_OVERDISPERSION * least, scatter));
}

void seed_monitor_judge(const struct seed_monitor *monitor, struct monitor_reading *reading)
{
    struct monitored_seed seeds[MONITOR_SEEDS];
    size_t count = sort_distinct(monitor, seeds);
    const double sigmas[LOSS_CAUSES] = {
        [LOSS_BEAM] = judge_beam(seeds, count, monitor->assumed.beam_spread, reading),
        [LOSS_RESIDUALS] = judge_residuals(seeds, count, reading),
        [LOSS_SEEDS] = judge_seeds(monitor, reading),
    };
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        reading->losing[cause] = sigmas[cause] >= (reading->losing[cause] ? KEEPING_SIGMAS : RAISING_SIGMAS);
}

void seed_monitor_explain(const struct monitor_assumptions *assumed, const struct monitor_reading *reading,
                          enum loss_cause cause, char text[MONITOR_TEXT_BYTES])
{
#define LOSING "tracks are being lost: "
#define REMEDY "'gbtsctl calibrate' on recent events, and give the daemon the conditions that it writes"
    if (cause == LOSS_BEAM)
        snprintf(
            text, MONITOR_TEXT_BYTES,
            LOSING
            "the beam lies about %+.2f mm in x and %+.2f mm in y from where it is taken to be. Correct the requests' "
            "beam if they give one; else run " REMEDY,
            reading->beam_offset_x, reading->beam_offset_y);
    else if (cause == LOSS_RESIDUALS)
        snprintf(text, MONITOR_TEXT_BYTES,
                 LOSING
                 "hits lie %.1f times as far from their tracks as their errors allow, as when modules have moved. "
                 "Run " REMEDY,
                 reading->residual_scale);
    else
        snprintf(text, MONITOR_TEXT_BYTES,
                 LOSING
                 "there are %.3g seeds for each node, where the calibration had %.3g. Look for dead or noisy modules, "
                 "or run " REMEDY,
                 reading->seeds_per_node, assumed->seeds_per_node);
}
