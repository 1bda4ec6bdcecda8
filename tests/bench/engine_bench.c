// The engine's speed, from cells in host memory to seeds in host memory. docs/performance.md gives the method.
#include <stdlib.h>
#include <string.h>

#include "client/cli/message.h"
#include "proto/stored_file.h"
#include "server/config/detector_files.h"
#include "tests/bench/driver.h"

enum {
    MAX_REPEATS = 99
};

struct arguments {
    const char *geometry, *backend, *region;
    struct text_list settings;
    struct event_set_source source;
    uint64_t batch, threads, repeats, min_hits, near_vertices;
    double seconds, min_pt, max_d0;
    bool alone, staged, dense, stages, triplets, clusters, vertices;
};

static bool parse(int argc, char **argv, struct arguments *given, int *status)
{
    struct event_set_source *source = &given->source;
    const struct command_option options[] = {
        {"geometry", "FILE", "the detector", .required = true, .text = &given->geometry},
        {"backend", "NAME", ENGINE_BACKEND_NAMES, .text = &given->backend},
        {"set", "NAME=VALUE", "a setting of the engine; may repeat", .list = &given->settings},
        {"simulate", "N", "also use N simulated events", .integer = &source->simulated, .max = 10000},
        {"collisions", "N", "in a simulated event", .integer = &source->collisions, .max = 10000},
        {"noise", "FACTOR", "on a simulated event's noise", .number = &source->noise, .max = 1000},
        {"full-module", NULL, "light a whole module in the first event", .flag = &source->full_module},
        {"shuffled", NULL, "shuffle each module's cells", .flag = &source->shuffled},
        {"dense", NULL, "give the cells in the dense form, not the compact one", .flag = &given->dense},
        {"triplets", NULL, "ask for triplets", .flag = &given->triplets},
        {"clusters", NULL, "ask for clusters only", .flag = &given->clusters},
        {"min-hits", "N", "of a seed", .integer = &given->min_hits, .min = 3, .max = 4},
        {"min-pt", "MEV", "the pT floor", .number = &given->min_pt, .min = 100, .max = 1e5},
        {"vertices", NULL, "ask for vertices", .flag = &given->vertices},
        {"near-vertices", "N", "seek slow tracks only round these", .integer = &given->near_vertices,
         .max = ENGINE_MAX_NEAR_VERTICES},
        {"max-d0", "MM", "also seek displaced tracks", .number = &given->max_d0, .max = ENGINE_MAX_D0},
        {"region", "ETA,ETA,PHI,PHI,Z,Z", "a region of interest", .text = &given->region},
        {"batch", "N", "events in a call (default: as many as one launch takes)", .integer = &given->batch, .min = 1,
         .max = 4096},
        {"threads", "N", "slots in use (default: all)", .integer = &given->threads, .min = 1, .max = 256},
        {"alone", NULL, "one event at a time: --batch 1 --threads 1", .flag = &given->alone},
        {"staged", NULL, "start from ordinary memory, not from pinned", .flag = &given->staged},
        {"stages", NULL, "print each stage's time in a call", .flag = &given->stages},
        {"seconds", "S", "of one measurement", .number = &given->seconds, .min = 0.001, .max = 3600},
        {"repeats", "N", "measurements; the median is printed", .integer = &given->repeats, .min = 1,
         .max = MAX_REPEATS},
    };
    const struct command_syntax syntax = {
        .name = "engine-bench",
        .operands = "[EVENT...]",
        .max_operands = SIZE_MAX,
        .description = "Times the engine, and checks every result against the CPU back end's.",
        .example = "gbts-engine-bench --geometry detector.geo --simulate 100",
        .options = options,
        .option_count = COUNT_OF(options),
    };
    return options_parse(&syntax, argc, argv, &source->files, status);
}

static bool configure(const struct arguments *given, struct engine_config *config, struct engine_options *options)
{
    enum engine_backend backend;
    struct engine_error error;
    if (!engine_backend_find(given->backend, &backend, &error))
        return !message_error("%s", error.message);
    engine_config_defaults(config, backend);
    for (size_t i = 0; i < given->settings.count; i++)
        if (!feed_setting(config, given->settings.items[i], &error))
            return !message_error("%s", error.message);
    double v[6] = {0};
    if (given->region && !parse_numbers(given->region, v, COUNT_OF(v)))
        return !message_error("a region is six numbers");
    *options = (struct engine_options){
        .clusters_only = given->clusters,
        .triplets = given->triplets,
        .min_hits = (uint32_t)given->min_hits,
        .min_pt = (float)given->min_pt,
        .with_vertices = given->vertices,
        .near_vertices = (uint32_t)given->near_vertices,
        .max_d0 = (float)given->max_d0,
        .region_count = given->region != NULL,
        .regions = {{(float)v[0], (float)v[1], (float)v[2], (float)v[3], (float)v[4], (float)v[5]}},
    };
    return true;
}

static int compare_rates(const void *first, const void *second)
{
    const struct driver_figures *a = first, *b = second;
    return (a->events_per_second > b->events_per_second) - (a->events_per_second < b->events_per_second);
}

static void print_figures(const struct driver_plan *plan, const struct driver_figures *sorted, size_t count)
{
    const struct event_set *set = plan->set;
    const struct driver_figures *median = &sorted[count / 2];
    struct engine_info info;
    engine_get_info(plan->engine, &info);
    printf("events_per_s=%.1f lowest=%.1f highest=%.1f call_median_us=%.1f call_p99_us=%.1f copy_us=%.1f "
           "compute_us=%.1f threads=%u batch=%u cells=%.0f pairs=%.0f edges=%.0f candidates=%.0f seeds=%.0f "
           "arena_high_water_mb=%.1f device_mb=%zu reruns=%llu\n",
           median->events_per_second, sorted[0].events_per_second, sorted[count - 1].events_per_second,
           median->median_us, median->p99_us, median->timing.copy_us, median->timing.compute_us, plan->threads,
           plan->batch, set->mean_cells, set->mean_pairs, set->mean_edges, set->mean_candidates, set->mean_seeds,
           (double)info.arena_high_water_bytes / (1 << 20), info.device_bytes >> 20, (unsigned long long)info.reruns);
}

static bool measure(const struct arguments *given, struct driver_plan *plan)
{
    struct engine_info info;
    engine_get_info(plan->engine, &info);
    plan->threads = given->alone ? 1 : given->threads ? (uint32_t)given->threads : info.slots;
    plan->batch = given->alone ? 1 : given->batch ? (uint32_t)given->batch : info.batch_events;
    if (plan->threads > info.slots)
        return !message_error("there are only %u slots", info.slots);
    struct driver_figures figures[MAX_REPEATS];
    for (size_t i = 0; i < given->repeats; i++)
        if (!driver_measure(plan, &figures[i]))
            return false;
    qsort(figures, given->repeats, sizeof *figures, compare_rates);
    print_figures(plan, figures, given->repeats);
    for (uint32_t stage = 0; given->stages && engine_stage_name(stage); stage++)
        printf("%10.1f us  %s\n", figures[given->repeats / 2].timing.stage_us[stage], engine_stage_name(stage));
    return true;
}

static bool run(const struct arguments *given, struct event_set *set)
{
    struct engine_config config = {0};
    struct engine_options options = {0};
    const Gbts__Geometry *geometry = given->source.geometry;
    if (!configure(given, &config, &options) || !event_set_make(set, &given->source) ||
        !event_set_learn_results(set, geometry, config, &options))
        return false;
    struct engine_error error;
    struct engine *engine = engine_create(&config, &error);
    struct engine_detector *detector = engine ? detector_from_messages(engine, geometry, NULL, &error) : NULL;
    struct driver_plan plan = {.engine = engine,
                               .geometry = geometry,
                               .blank = {.detector = detector, .options = &options},
                               .set = set,
                               .staged = given->staged,
                               .dense = given->dense,
                               .seconds = given->seconds};
    bool done = detector ? measure(given, &plan) : !message_error("%s", error.message);
    engine_detector_destroy(detector);
    engine_destroy(engine);
    return done;
}

int main(int argc, char **argv)
{
    struct arguments given = {.backend = "cuda", .source = {.collisions = 200, .noise = 1}, .repeats = 5, .seconds = 3};
    int status = EXIT_DONE;
    if (!parse(argc, argv, &given, &status))
        return status;
    struct failure failure;
    Gbts__Geometry *geometry = geometry_read(given.geometry, NULL, &failure);
    if (!geometry)
        return message_error("%s", failure.message);
    given.source.geometry = geometry;
    struct event_set set = {0};
    status = run(&given, &set) ? EXIT_DONE : EXIT_BAD_INPUT;
    event_set_free(&set);
    geometry_free(geometry);
    return status;
}
