#include "client/toolkit/simulator/simulator.h"

#include <stdlib.h>

#include "client/toolkit/files/array.h"
#include "client/toolkit/simulator/defects.h"
#include "client/toolkit/simulator/run.h"

struct simulation simulation_defaults(void)
{
    return (struct simulation){.seed = 1,
                               .collisions = 200,
                               .beam_sigma_z = 55,
                               .scattering = 1,
                               .interactions = 1,
                               .fluctuation = 1,
                               .noise = 1};
}

static bool prepare(struct simulator *simulator, const Gbts__Geometry *geometry)
{
    const Gbts__ModuleTable *table = geometry->modules;
    simulator->geometry = geometry;
    simulator->planes = calloc(table->n_id, sizeof *simulator->planes);
    if (!simulator->planes)
        return false;
    for (size_t i = 0; i < table->n_id; i++)
        simulator->planes[i] = module_plane(geometry, i);
    return module_grid_build(&simulator->seeding_grid, table, simulator->planes, false) &&
           module_grid_build(&simulator->full_grid, table, simulator->planes, true);
}

struct simulator *simulator_create(const Gbts__Geometry *geometry, struct failure *failure)
{
    struct simulator *simulator = calloc(1, sizeof *simulator);
    if (simulator && prepare(simulator, geometry))
        return simulator;
    simulator_destroy(simulator);
    failure_set(failure, OUT_OF_MEMORY);
    return NULL;
}

void simulator_destroy(struct simulator *simulator)
{
    if (!simulator)
        return;
    module_grid_free(&simulator->seeding_grid);
    module_grid_free(&simulator->full_grid);
    free(simulator->planes);
    free(simulator);
}

static int by_module(const void *left, const void *right)
{
    const struct made_hit *a = left, *b = right;
    return a->truth.module != b->truth.module ? ORDER(a->truth.module, b->truth.module)
                                              : ORDER(a->first_cell, b->first_cell);
}

static int by_channel(const void *left, const void *right)
{
    const struct made_cell *a = left, *b = right;
    if (a->channel1 != b->channel1)
        return ORDER(a->channel1, b->channel1);
    return a->channel0 != b->channel0 ? ORDER(a->channel0, b->channel0) : ORDER(a->hit, b->hit);
}

// Moves the hits of one module, from *next on, into the event. `cells` can hold all cells.
static bool collect_module(const struct run *run, size_t *next, struct made_cell *cells, struct simulated_event *event)
{
    uint64_t module = run->hits[*next].truth.module;
    size_t count = 0;
    for (; *next < run->hit_count && run->hits[*next].truth.module == module; ++*next) {
        const struct made_hit *hit = &run->hits[*next];
        event->truth.hits[event->truth.hit_count++] = hit->truth;
        for (size_t i = 0; i < hit->cell_count; i++) {
            cells[count] = run->cells[hit->first_cell + i];
            cells[count++].hit = *next;
        }
    }
    array_sort(cells, count, sizeof *cells, by_channel);
    for (size_t i = 0; i < count; i++) {
        event->cell_hit[event->cells.count] = cells[i].hit;
        if (!event_cells_append(&event->cells, module, cells[i].channel0, cells[i].channel1, cells[i].activation))
            return false;
    }
    return true;
}

static bool collect(struct run *run, struct simulated_event *event)
{
    array_sort(run->hits, run->hit_count, sizeof *run->hits, by_module);
    struct made_cell *cells = calloc(run->cell_count + 1, sizeof *cells);
    event->cell_hit = calloc(run->cell_count + 1, sizeof *event->cell_hit);
    event->truth.hits = calloc(run->hit_count + 1, sizeof *event->truth.hits);
    bool ok = cells && event->cell_hit && event->truth.hits;
    for (size_t next = 0; ok && next < run->hit_count;)
        ok = collect_module(run, &next, cells, event);
    free(cells);
    return ok;
}

static struct plane *displaced_planes(const struct run *run)
{
    size_t count = run->simulator->geometry->modules->n_id;
    struct plane *planes = calloc(count, sizeof *planes);
    for (size_t i = 0; planes && i < count; i++) {
        planes[i] = run->simulator->planes[i];
        planes[i].centre = vector_step(planes[i].centre, 1, defect_displacement(run->settings, i));
    }
    return planes;
}

static void detect(struct run *run)
{
    struct plane *displaced = NULL;
    run->planes = run->simulator->planes;
    if (run->settings->misalignment > 0)
        run->planes = displaced = displaced_planes(run);
    run->out_of_memory |= !run->planes;
    for (size_t i = 0; i < run->particle_count && !run->out_of_memory; i++)
        transport(run, i);
    add_noise(run);
    free(displaced);
}

static bool finish(struct run *run, struct simulated_event *event, struct failure *failure)
{
    detect(run);
    *event = (struct simulated_event){.truth = {.particle_count = run->particle_count, .particles = run->particles}};
    bool ok = !run->out_of_memory && collect(run, event);
    free(run->hits);
    free(run->cells);
    if (!ok)
        simulated_event_free(event);
    return ok || FAILED(failure, OUT_OF_MEMORY);
}

bool simulator_run(const struct simulator *simulator, const struct simulation *settings, uint64_t index,
                   struct simulated_event *event, struct failure *failure)
{
    struct run run = {simulator, settings, .random = random_stream(settings->seed, index)};
    add_collisions(&run);
    return finish(&run, event, failure);
}

bool simulator_shoot(const struct simulator *simulator, const struct simulation *settings,
                     const struct shot_particle *particles, size_t count, struct simulated_event *event,
                     struct failure *failure)
{
    static const struct simulation ideal = {0};
    settings = settings ? settings : &ideal;
    struct run run = {simulator, settings, .random = random_stream(settings->seed, 0)};
    for (const struct shot_particle *shot = particles; count > 0; shot++, count--)
        add_pion(&run, VECTOR_OF(shot->vertex), momentum_of(shot->pt, shot->eta, shot->phi), shot->charge);
    return finish(&run, event, failure);
}

void simulated_event_free(struct simulated_event *event)
{
    event_cells_free(&event->cells);
    truth_free(&event->truth);
    free(event->cell_hit);
    event->cell_hit = NULL;
}
