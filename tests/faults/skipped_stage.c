#include "tests/faults/skipped_stage.h"

static bool (*real_run)(struct backend_queue *queue, const struct pass *pass, struct engine_error *error);
static enum stage skipped;
static fault_filter *chosen;

static bool run_without_stage(struct backend_queue *queue, const struct pass *pass, struct engine_error *error)
{
    char *input = (char *)pass->transfers->from - pass->transfers->offset;
    for (enum engine_round round = 0; round < ENGINE_ROUNDS; round++)
        for (uint32_t i = 0; i < pass->event_count; i++)
            if (pass->stages[round] && (!chosen || chosen(pass, round)))
                pass_event_at(input, pass, round, i)->stages &= ~(1U << skipped);
    return real_run(queue, pass, error);
}

void skip_stage(struct engine *engine, enum stage stage, fault_filter *filter)
{
    if (engine->backend->queue_run != run_without_stage)
        real_run = engine->backend->queue_run;
    engine->backend->queue_run = run_without_stage;
    skipped = stage;
    chosen = filter;
}
