#include "client/cli/calibrate/iteration.h"

#include <stdlib.h>

#include "client/cli/message.h"
#include "client/toolkit/calibration/beam_fit.h"
#include "client/toolkit/calibration/layer_fit.h"
#include "client/toolkit/calibration/length_fit.h"
#include "client/toolkit/files/array.h"

enum {
    MAX_ROUNDS = 10,
    MAX_FLOOR_DOUBLINGS = 3,
    BUSY_NODES = 20000, // in an event. With more, loose cuts are costly and give fakes
    AMPLE_TRACKS = 2000,
};

#define FIRST_HIT_ERROR 0.05 // mm
#define FIRST_MATERIAL_FACTOR 2
#define FIRST_LENGTH_SPREAD 1.0 // pitches
#define LOOSENESS 1.25          // of a trial's standard deviations
#define LENGTH_MARGIN 0.25      // pitches
#define SETTLED_SHARE 0.1
#define CLEAR_PEAK_SHARE 0.7 // fakes alone fill the search too evenly for this

// mm. The first is that of an ordinary pass.
static const double search_spreads[] = {0.3, 1.5, 6};

// MeV
#define USUAL_MIN_PT 900
#define LOWEST_MIN_PT 100
#define HIGHEST_MIN_PT 1e5

struct iteration {
    struct trials *trials;
    const struct detector_values *assumed;
    struct detector_values trial, previous;
    struct pass pass;
    double min_pt;        // of the passes that measure; 0: the server's
    double server_min_pt; // as its seeds show it
    bool is_busy;
};

static double scaled_floor(const struct iteration *iteration, double min_pt, double factor)
{
    // Without a field the floor cuts nothing, and the material is relative to it.
    if (iteration->trials->geometry->field == 0)
        return 0;
    return fmin(fmax(factor * (min_pt > 0 ? min_pt : iteration->server_min_pt), LOWEST_MIN_PT), HIGHEST_MIN_PT);
}

// Raises *min_pt while most events are too costly for the server.
static int run_pass(struct iteration *iteration, double *min_pt)
{
    struct pass *pass = &iteration->pass;
    for (int doublings = 0;; doublings++) {
        int status = trials_run(iteration->trials, &iteration->trial, *min_pt, pass);
        if (status != EXIT_DONE || pass->costly_events <= pass->events || !pass->sample.is_bent ||
            doublings == MAX_FLOOR_DOUBLINGS)
            return status;
        *min_pt = scaled_floor(iteration, *min_pt, 2);
    }
}

static void set_first_trial(struct iteration *iteration)
{
    detector_values_copy(&iteration->trial, iteration->assumed);
    for (size_t i = 0; i < iteration->trial.layer_count; i++) {
        struct estimate *of = iteration->trial.layers[i].of;
        of[ERROR_ACROSS].value = of[ERROR_ALONG].value = FIRST_HIT_ERROR;
        of[MATERIAL].value = FIRST_MATERIAL_FACTOR * iteration->trials->geometry->layers[i]->material;
        of[LENGTH_SPREAD].value = FIRST_LENGTH_SPREAD;
    }
}

// Seeks tracks within that spread of the beam, and moves the beam to where the most of them meet.
static int search(struct iteration *iteration, double spread, double *min_pt, double beam[2], struct beam_peak *peak)
{
    iteration->trial.beam_spread.value = spread;
    for (int i = 0; i < 2; i++)
        iteration->trial.beam[i].value = beam[i];
    int status = run_pass(iteration, min_pt);
    if (status != EXIT_DONE)
        return status;
    if (!beam_find(peak, &iteration->pass.sample, iteration->trial.layers))
        return message_error(OUT_OF_MEMORY);
    for (int i = 0; i < 2; i++)
        beam[i] = clamp_beam(beam[i] + peak->offset[i]);
    return EXIT_DONE;
}

static void judge_events(struct iteration *iteration)
{
    const struct pass *pass = &iteration->pass;
    iteration->is_busy = pass->nodes > BUSY_NODES * pass->events || pass->costly_events > 0;
    if (pass->sample.is_bent && pass->sample.count >= MIN_TRACKS && iteration->min_pt == 0)
        iteration->server_min_pt = track_sample_floor(&pass->sample);
}

// A wide search is mostly fakes, so a narrow one must bear out each beam that it suggests. *tracks come from the best.
static int find_beam(struct iteration *iteration, size_t *tracks)
{
    double best[2] = {0};
    *tracks = 0;
    for (size_t i = 0; i < COUNT_OF(search_spreads); i++) {
        double beam[2] = {iteration->assumed->beam[0].value, iteration->assumed->beam[1].value};
        double wide_min_pt = iteration->is_busy ? scaled_floor(iteration, iteration->min_pt, 2) : 0;
        struct beam_peak peak = {0};
        int status = i > 0 ? search(iteration, search_spreads[i], &wide_min_pt, beam, &peak) : EXIT_DONE;
        if (status == EXIT_DONE)
            status = search(iteration, search_spreads[0], &iteration->min_pt, beam, &peak);
        if (status != EXIT_DONE)
            return status;
        judge_events(iteration);
        if (peak.tracks >= *tracks) {
            *tracks = peak.tracks;
            best[0] = beam[0];
            best[1] = beam[1];
        }
        if (peak.tracks >= MIN_TRACKS && peak.is_surrounded && peak.share >= CLEAR_PEAK_SHARE)
            break;
    }
    for (int i = 0; i < 2; i++)
        iteration->trial.beam[i].value = best[i];
    return EXIT_DONE;
}

static double loosened(struct estimate estimate, double factor)
{
    return factor * (estimate.value + (is_measured(estimate) ? estimate.error : 0));
}

static void loosen(struct detector_values *trial, const struct detector_values *found)
{
    trial->beam[0] = found->beam[0];
    trial->beam[1] = found->beam[1];
    trial->beam_spread.value = loosened(found->beam_spread, LOOSENESS);
    for (size_t i = 0; i < trial->layer_count; i++) {
        const struct estimate *from = found->layers[i].of;
        struct estimate *to = trial->layers[i].of;
        for (int plane = 0; plane < PLANES; plane++)
            to[plane].value = loosened(from[plane], LOOSENESS);
        to[MATERIAL].value = loosened(from[MATERIAL], LOOSENESS * LOOSENESS);
        if (is_measured(from[LENGTH_SPREAD]))
            to[LENGTH_SPREAD].value = loosened(from[LENGTH_SPREAD], LOOSENESS) + LENGTH_MARGIN;
    }
}

static bool agree(struct estimate before, struct estimate now, double share)
{
    return !is_measured(now) || fabs(now.value - before.value) <= now.error + share * now.value;
}

static bool has_settled(const struct detector_values *before, const struct detector_values *now)
{
    bool settled = agree(before->beam[0], now->beam[0], 0) && agree(before->beam[1], now->beam[1], 0) &&
                   agree(before->beam_spread, now->beam_spread, SETTLED_SHARE);
    for (size_t i = 0; i < now->layer_count; i++)
        for (int quantity = 0; quantity < LAYER_QUANTITIES; quantity++)
            settled &= agree(before->layers[i].of[quantity], now->layers[i].of[quantity], SETTLED_SHARE);
    return settled;
}

static int measure_round(struct iteration *iteration, struct outcome *outcome)
{
    int status = run_pass(iteration, &iteration->min_pt);
    if (status != EXIT_DONE)
        return status;
    struct track_sample *sample = &iteration->pass.sample;
    const Gbts__Geometry *geometry = iteration->trials->geometry;
    struct detector_values *found = &outcome->values;
    detector_values_copy(&iteration->previous, found);
    detector_values_copy(found, iteration->assumed);
    if (!lengths_measure(found, &iteration->trial, sample, geometry) ||
        !layers_measure(found, &iteration->trial, sample, geometry) || !beam_measure(found, &iteration->trial, sample))
        return message_error(OUT_OF_MEMORY);
    outcome->tracks = sample->count;
    outcome->track_events = iteration->pass.events;
    outcome->costly_events = iteration->pass.costly_events;
    outcome->is_settled = is_measured(iteration->previous.beam[0]) && has_settled(&iteration->previous, found);
    return EXIT_DONE;
}

static int count_seeds(struct iteration *iteration, struct detector_values *found)
{
    const struct pass *pass = &iteration->pass;
    int status = trials_run(iteration->trials, found, 0, &iteration->pass);
    if (status == EXIT_DONE && pass->seeds >= MIN_TRACKS && pass->seeds <= pass->nodes) {
        double seeds = (double)pass->seeds, nodes = (double)pass->nodes;
        found->seeds_per_node = (struct estimate){seeds / nodes, sqrt(seeds) / nodes};
        found->nodes_per_event = nodes / (double)pass->events;
    }
    return status;
}

static int run_rounds(struct iteration *iteration, struct outcome *outcome)
{
    size_t tracks;
    set_first_trial(iteration);
    int status = find_beam(iteration, &tracks);
    // Slow tracks are many, and tell the material from the hit errors.
    if (tracks < AMPLE_TRACKS && !iteration->is_busy)
        iteration->min_pt = scaled_floor(iteration, 0, 0.5);
    for (int round = 0; status == EXIT_DONE && round < MAX_ROUNDS && !outcome->is_settled; round++) {
        status = measure_round(iteration, outcome);
        if (!is_measured(outcome->values.beam[0])) {
            detector_values_copy(&outcome->values, iteration->assumed);
            return status;
        }
        loosen(&iteration->trial, &outcome->values);
    }
    return status == EXIT_DONE ? count_seeds(iteration, &outcome->values) : status;
}

int iterate(struct trials *trials, const struct detector_values *assumed, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    struct iteration iteration = {trials, assumed, .server_min_pt = USUAL_MIN_PT};
    bool has_memory = detector_values_create(&outcome->values, trials->geometry, NULL) &&
                      detector_values_create(&iteration.trial, trials->geometry, NULL) &&
                      detector_values_create(&iteration.previous, trials->geometry, NULL);
    int status = has_memory ? run_rounds(&iteration, outcome) : message_error(OUT_OF_MEMORY);
    detector_values_free(&iteration.trial);
    detector_values_free(&iteration.previous);
    free(iteration.pass.sample.tracks);
    return status;
}
