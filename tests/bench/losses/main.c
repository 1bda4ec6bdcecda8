// The scores of events with truth, and a table of the steps that lost particles and let fakes through.
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/message.h"
#include "client/cli/options.h"
#include "client/toolkit/simulator/simulator.h"
#include "client/toolkit/truth/score.h"
#include "kernels/host/state.h"
#include "proto/stored_file.h"
#include "server/config/detector_files.h"
#include "tests/bench/losses/losses.h"
#include "tests/support/feed.h"

// Targets lie this far above the request's floor, as 1 GeV does above the default.
#define TARGET_PT_FACTOR (SCORE_DEFAULT_MIN_PT / 900)

struct study {
    const char *geometry_path, *conditions_path;
    struct text_list settings;
    struct operands files;
    uint64_t simulated, collisions, min_hits, near_vertices;
    double min_pt;
    bool lists_losses;
    struct simulation simulation;
    struct engine_options options;

    struct engine *engine;
    struct loaded_detector *loaded;
    struct score score;
    struct losses losses;
    uint64_t events, pairs, edges, connections, roots, candidates;
};

static bool parse(int argc, char **argv, struct study *study, int *status)
{
    struct simulation *simulation = &study->simulation;
    const struct command_option options[] = {
        {"geometry", "FILE", "the detector", .required = true, .text = &study->geometry_path},
        {"conditions", "FILE", "its conditions", .text = &study->conditions_path},
        {"set", "NAME=VALUE", "a setting of the engine; may repeat", .list = &study->settings},
        {"simulate", "N", "also use N simulated events", .integer = &study->simulated, .max = 10000},
        {"seed", "N", "of the simulation", .integer = &simulation->seed, .max = 1e15},
        {"collisions", "N", "in a simulated event", .integer = &study->collisions, .max = 10000},
        {"noise", "FACTOR", "on a simulated event's noise", .number = &simulation->noise, .max = 1000},
        {"dead", "SHARE", "of the simulated modules", .number = &simulation->dead_share, .max = 1},
        {"triplets", NULL, "ask for triplets", .flag = &study->options.triplets},
        {"min-hits", "N", "of a seed", .integer = &study->min_hits, .min = 3, .max = 4},
        {"min-pt", "MEV", "the pT floor; targets lie a ninth above it", .number = &study->min_pt, .min = 100,
         .max = 1e5},
        {"near-vertices", "N", "seek slow tracks only round these; the table is then of that round",
         .integer = &study->near_vertices, .max = ENGINE_MAX_NEAR_VERTICES},
        {"list", NULL, "print each lost particle, with its hits", .flag = &study->lists_losses},
    };
    const struct command_syntax syntax = {
        .name = "loss-table",
        .operands = "[EVENT...]",
        .max_operands = SIZE_MAX,
        .description = "Seeds events with truth on the CPU, and says where particles were lost.",
        .example = "gbts-loss-table --geometry small.geometry --simulate 10",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return options_parse(&syntax, argc, argv, &study->files, status);
}

static bool score_and_trace(struct study *study, const struct event *event, const struct engine_seeds *seeds,
                            const struct truth *truth, struct failure *failure)
{
    const Gbts__Geometry *geometry = study->loaded->geometry;
    const struct seed_hits hits = {seeds->count, seeds->hit_start, seeds->hit_x, seeds->hit_y, seeds->hit_z};
    struct truth_index index;
    const struct loss_input input = {truth, &index, study->min_pt * TARGET_PT_FACTOR, study->lists_losses};
    bool done = truth_index_make(&index, geometry, truth, failure) &&
                score_event(geometry, truth, &hits, input.min_pt, &study->score, failure) &&
                (losses_add_event(event, &input, &study->losses) || FAILED(failure, "out of memory"));
    truth_index_free(&index);
    return done;
}

static bool study_event(struct study *study, struct event_cells *cells, const struct truth *truth,
                        struct failure *failure)
{
    struct engine_slot *slot = engine_get_slot(study->engine, 0);
    struct engine_event given = {.detector = study->loaded->detector, .options = &study->options};
    struct engine_result result;
    struct engine_error error;
    engine_slot_reset(slot);
    feed_keep_seeding_cells(cells, study->loaded->geometry);
    if (!feed_cells(slot, cells, NULL, &given))
        return FAILED(failure, "the event does not fit: raise input-mb");
    if (!engine_run(slot, &given, 1, &result, NULL, &error))
        return FAILED(failure, "%s", error.message);
    if (result.status != ENGINE_OK)
        return FAILED(failure, "%s", result.message);
    // On the CPU, the last pass's descriptor and buffers are still there to be read.
    const struct event *event = &pass_entry_at(slot->input, 0)->event;
    study->events++;
    study->pairs += result.counts.pairs_tried;
    study->edges += result.counts.edges;
    study->connections += result.counts.connections;
    study->roots += result.counts.roots;
    study->candidates += result.counts.candidates;
    return score_and_trace(study, event, &result.seeds, truth, failure);
}

static bool study_files(struct study *study, struct failure *failure)
{
    bool done = true;
    for (size_t i = 0; done && i < study->files.count; i++) {
        struct event_cells cells = {0};
        struct truth truth = {0};
        done = event_read(study->files.items[i], &cells, failure) &&
               truth_read(study->files.items[i], &truth, failure) && study_event(study, &cells, &truth, failure);
        event_cells_free(&cells);
        truth_free(&truth);
    }
    return done;
}

static bool study_simulation(struct study *study, struct failure *failure)
{
    if (study->simulated == 0)
        return true;
    struct simulator *simulator = simulator_create(study->loaded->geometry, failure);
    study->simulation.collisions = (uint32_t)study->collisions;
    bool done = simulator != NULL;
    for (uint64_t i = 0; done && i < study->simulated; i++) {
        struct simulated_event event;
        done = simulator_run(simulator, &study->simulation, i, &event, failure) &&
               study_event(study, &event.cells, &event.truth, failure);
        simulated_event_free(&event);
    }
    simulator_destroy(simulator);
    return done;
}

static void print_table(const struct study *study)
{
    struct score_rates rates = score_rates(&study->score);
    uint64_t events = study->events;
    printf("efficiency=%.4f efficiency_3=%.4f fake_rate=%.4f duplicate_rate=%.4f seeds=%" PRIu64 " pairs=%" PRIu64
           " edges=%" PRIu64 " connections=%" PRIu64 " roots=%" PRIu64 " candidates=%" PRIu64 "\n\n",
           rates.efficiency, rates.efficiency_3, rates.fake_rate, rates.duplicate_rate, study->score.seeds / events,
           study->pairs / events, study->edges / events, study->connections / events, study->roots / events,
           study->candidates / events);
    printf("%-56s %10s %10s\n", "particles lost in", "4+ layers", "3 layers");
    for (int step = 0; step < LOSS_KINDS; step++)
        printf("  %-54s %10" PRIu64 " %10" PRIu64 "\n", loss_names[step], study->losses.particles[0][step],
               study->losses.particles[1][step]);
    printf("fakes\n");
    for (int kind = 0; kind < FAKE_KINDS; kind++)
        printf("  %-54s %10" PRIu64 "\n", fake_names[kind], study->losses.fakes[kind]);
}

static struct backend *open_backend(const struct resources *resources, struct engine_error *error)
{
    struct backend *backend = cpu_backend_open(resources, error);
    if (backend)
        backend->keeps_buffers = true;
    return backend;
}

static bool open_engine(struct study *study, struct failure *failure)
{
    struct engine_config config;
    struct engine_error error;
    engine_config_defaults(&config, ENGINE_BACKEND_CPU);
    engine_config_set(&config, "cpu-threads", 1, &error);
    for (size_t i = 0; i < study->settings.count; i++)
        if (!feed_setting(&config, study->settings.items[i], &error))
            return FAILED(failure, "%s", error.message);
    study->engine = engine_create_on(&config, open_backend, &error);
    if (!study->engine)
        return FAILED(failure, "%s", error.message);
    study->options.min_hits = (uint32_t)study->min_hits;
    study->options.near_vertices = (uint32_t)study->near_vertices;
    study->options.min_pt = (float)study->min_pt;
    study->loaded = detector_files_load(study->engine, study->geometry_path, study->conditions_path, failure);
    return study->loaded != NULL;
}

int main(int argc, char **argv)
{
    struct study study = {.collisions = 200, .min_hits = 4, .min_pt = 900, .simulation = simulation_defaults()};
    int status = EXIT_DONE;
    if (!parse(argc, argv, &study, &status))
        return status;
    struct failure failure;
    if (open_engine(&study, &failure) && study_files(&study, &failure) && study_simulation(&study, &failure) &&
        (study.events > 0 || FAILED(&failure, "name an event, or ask for simulated ones")))
        print_table(&study);
    else
        status = message_error("%s", failure.message);
    loaded_detector_release(study.loaded);
    engine_destroy(study.engine);
    return status;
}
