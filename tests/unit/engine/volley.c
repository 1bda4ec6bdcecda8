#include "tests/unit/engine/volley.h"

struct volley volley_fire(const Gbts__Geometry *geometry, struct aim aim)
{
    struct volley volley;
    struct random random = {1};
    bool is_central = aim.min_eta == 0 && aim.max_eta == 0;
    for (int i = 0; i < PARTICLES; i++) {
        struct shot_particle *particle = &volley.particles[i];
        *particle = (struct shot_particle){i % 2 ? 1 : -1, .vertex = {aim.x, aim.y}};
        particle->pt = random_between(&random, aim.min_pt, aim.max_pt);
        particle->eta = random_between(&random, is_central ? -1.1 : aim.min_eta, is_central ? 1.1 : aim.max_eta);
        particle->phi = random_between(&random, -M_PI, M_PI);
        particle->vertex[2] = aim.z + random_between(&random, -80, 80);
    }
    const struct simulation settings = {
        .seed = 1, .scattering = 1 + aim.extra_scattering, .fluctuation = 1, .misalignment = aim.misalignment};
    struct failure failure;
    struct simulator *simulator = simulator_create(geometry, &failure);
    EXPECT(simulator && simulator_shoot(simulator, &settings, volley.particles, aim.count ? aim.count : PARTICLES,
                                        &volley.event, &failure),
           "%s", failure.message);
    simulator_destroy(simulator);
    return volley;
}

void volley_free(struct volley *volley)
{
    simulated_event_free(&volley->event);
}

// Its id, or 0 for a seed with hits of several.
static uint64_t particle_of(const struct simulated_event *event, const struct engine_result *result, uint32_t seed)
{
    const struct engine_seeds *seeds = &result->seeds;
    uint64_t particle = 0;
    for (uint32_t hit = seeds->hit_start[seed]; hit < seeds->hit_start[seed + 1]; hit++) {
        uint32_t cell = result->measurements.cell_index[result->measurements.cell_start[seeds->hit_source[hit]]];
        uint64_t own = event->truth.hits[event->cell_hit[cell]].particle;
        if (particle != 0 && own != particle)
            return 0;
        particle = own;
    }
    return particle;
}

struct outcome volley_outcome(const struct volley *volley, const struct engine_fixture *fixture,
                              struct engine_options options)
{
    options.with_cells = true;
    struct engine_result result =
        engine_fixture_result(fixture, (struct input){&volley->event.cells, .options = options});
    struct outcome outcome = {.seeds = result.seeds.count};
    for (uint32_t seed = 0; seed < result.seeds.count; seed++) {
        uint64_t id = particle_of(&volley->event, &result, seed);
        if (id == 0 || outcome.is_found[id - 1])
            continue;
        outcome.is_found[id - 1] = true;
        outcome.found++;
        const struct shot_particle *particle = &volley->particles[id - 1];
        double pt_ratio = result.seeds.q_over_pt[seed] * particle->charge * particle->pt;
        outcome.right_charge += pt_ratio > 0;
        outcome.mean_pt_ratio += pt_ratio;
        outcome.d0_rms += pow(result.seeds.d0[seed], 2);
    }
    outcome.mean_pt_ratio /= fmax(outcome.found, 1);
    outcome.d0_rms = sqrt(outcome.d0_rms / fmax(outcome.found, 1));
    return outcome;
}

struct outcome volley_outcome_with(const struct volley *volley, int back_end, struct setup setup,
                                   struct engine_options options)
{
    struct engine_fixture fixture = engine_fixture_open(back_end, setup);
    struct outcome outcome = volley_outcome(volley, &fixture, options);
    engine_fixture_close(&fixture);
    return outcome;
}
