#include "tests/service/physics/sample.h"

static struct failure failure;

struct sample sample_of(const char *detector)
{
    struct sample sample = {.derivation = builtin_derivation(detector), .simulation = simulation_defaults()};
    sample.simulation.seed = 77;
    sample.simulation.collisions = 100;
    ASSERT_WORKS(builtin_modules(detector, &sample.modules, &failure));
    test_scratch_path("sample.geometry", sample.study.geometry, PATH_MAX);
    test_scratch_path("event000000000", sample.study.events[0], PATH_MAX);
    return sample;
}

void sample_derive(struct sample *sample)
{
    geometry_free(sample->geometry);
    sample->geometry = geometry_derive(&sample->modules, &sample->derivation, &failure);
    ASSERT_WORKS(sample->geometry && geometry_write(sample->study.geometry, sample->geometry, NULL, &failure));
}

void sample_write(struct sample *sample)
{
    ASSERT_WORKS(simulated_event_write(&sample->event, sample->study.events[0], &failure));
}

void sample_simulate(struct sample *sample)
{
    sample_derive(sample);
    simulated_event_free(&sample->event);
    struct simulator *simulator = simulator_create(sample->geometry, &failure);
    ASSERT_WORKS(simulator && simulator_run(simulator, &sample->simulation, 0, &sample->event, &failure));
    simulator_destroy(simulator);
    sample_write(sample);
}

void sample_free(struct sample *sample)
{
    simulated_event_free(&sample->event);
    geometry_free(sample->geometry);
    module_list_free(&sample->modules);
}
