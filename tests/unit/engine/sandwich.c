#include "tests/unit/engine/sandwich.h"

void sandwich_open(struct sandwich *sandwich, int back_end, const char *settings)
{
    struct stand cpu = stand_open(ON_CPU, (struct setup){0});
    sandwich->stand = stand_open(back_end, (struct setup){.settings = settings});
    for (size_t i = 0; i < 2; i++) {
        sandwich->bread[i] = sample_collisions(1, 100 + i);
        sandwich->inputs[2 * i] = (struct input){.cells = &sandwich->bread[i]};
        sandwich->alone[i] = stand_snapshot(&cpu, sandwich->inputs[2 * i]);
    }
    stand_close(&cpu);
}

void sandwich_close(struct sandwich *sandwich)
{
    for (size_t i = 0; i < 2; i++) {
        event_cells_free(&sandwich->bread[i]);
        free(sandwich->alone[i]);
    }
    stand_close(&sandwich->stand);
}

struct engine_event *sandwich_load(struct sandwich *sandwich, struct input filling)
{
    sandwich->inputs[1] = filling;
    stand_load(&sandwich->stand, sandwich->inputs, 3, sandwich->events);
    return &sandwich->events[1];
}

struct engine_result sandwich_run(struct sandwich *sandwich)
{
    struct engine_result results[3];
    stand_launch(&sandwich->stand, sandwich->events, 3, results);
    for (size_t i = 0; i < 2; i++)
        EXPECT(results[2 * i].seeds.count > 0 && snapshot_matches(sandwich->alone[i], &results[2 * i]),
               "neighbour %zu (\"%s\") was changed by an event that ended with \"%s\"", i, results[2 * i].message,
               results[1].message);
    return results[1];
}

struct engine_result sandwich_result(struct sandwich *sandwich, struct input filling)
{
    sandwich_load(sandwich, filling);
    return sandwich_run(sandwich);
}
