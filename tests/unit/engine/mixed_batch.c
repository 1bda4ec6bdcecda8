#include "tests/unit/engine/mixed_batch.h"

void mixed_batch_open(struct mixed_batch *mixed, int back_end, const char *settings)
{
    struct engine_fixture cpu = engine_fixture_open(ON_CPU, (struct setup){0});
    mixed->fixture = engine_fixture_open(back_end, (struct setup){.settings = settings});
    for (size_t i = 0; i < 2; i++) {
        mixed->ordinary[i] = sample_collisions(1, 100 + i);
        mixed->inputs[2 * i] = (struct input){.cells = &mixed->ordinary[i]};
        mixed->alone[i] = engine_fixture_snapshot(&cpu, mixed->inputs[2 * i]);
    }
    engine_fixture_close(&cpu);
}

void mixed_batch_close(struct mixed_batch *mixed)
{
    for (size_t i = 0; i < 2; i++) {
        event_cells_free(&mixed->ordinary[i]);
        free(mixed->alone[i]);
    }
    engine_fixture_close(&mixed->fixture);
}

struct engine_event *mixed_batch_load(struct mixed_batch *mixed, struct input middle)
{
    mixed->inputs[1] = middle;
    engine_fixture_load(&mixed->fixture, mixed->inputs, 3, mixed->events);
    return &mixed->events[1];
}

struct engine_result mixed_batch_run(struct mixed_batch *mixed)
{
    struct engine_result results[3];
    engine_fixture_launch(&mixed->fixture, mixed->events, 3, results);
    for (size_t i = 0; i < 2; i++)
        EXPECT(results[2 * i].seeds.count > 0 && snapshot_matches(mixed->alone[i], &results[2 * i]),
               "neighbour %zu (\"%s\") was changed by an event that ended with \"%s\"", i, results[2 * i].message,
               results[1].message);
    return results[1];
}

struct engine_result mixed_batch_result(struct mixed_batch *mixed, struct input middle)
{
    mixed_batch_load(mixed, middle);
    return mixed_batch_run(mixed);
}
