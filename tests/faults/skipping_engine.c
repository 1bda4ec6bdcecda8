// Makes gbtsd_skipping: the daemon, whose card skips the stage that GBTS_TEST_SKIPPED_STAGE names, if any. Where
// `--backend auto` finds no card, the CPU stands in for one.
#include <stdlib.h>
#include <string.h>

#include "tests/faults/skipped_stage.h"

__typeof__(engine_create) real_create __asm__("__real_engine_create");
__typeof__(engine_create) create_with_fault __asm__("__wrap_engine_create");
__typeof__(engine_backend_facts) real_facts __asm__("__real_engine_backend_facts");
__typeof__(engine_backend_facts) facts_of_a_full_build __asm__("__wrap_engine_backend_facts");

// The proof forks to name a stage, and jemalloc then takes more locks than the 64 whose order ThreadSanitizer can
// follow. Races are still reported.
const char *thread_sanitizer_options(void) __asm__("__tsan_default_options");

const char *thread_sanitizer_options(void)
{
    return "detect_deadlocks=0";
}

struct engine_backend_facts facts_of_a_full_build(enum engine_backend backend)
{
    struct engine_backend_facts facts = real_facts(backend);
    facts.is_built = true;
    return facts;
}

struct engine *create_with_fault(const struct engine_config *config, struct engine_error *error)
{
    struct engine *engine = real_create(config, error);
    if (!engine && config->spares_cpu)
        engine = engine_create_on(config, cpu_backend_open, error);
    const char *name = getenv("GBTS_TEST_SKIPPED_STAGE");
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        if (engine && config->backend != ENGINE_BACKEND_CPU && name && strcmp(name, engine_stage_name(stage)) == 0)
            skip_stage(engine, stage, NULL);
    return engine;
}
