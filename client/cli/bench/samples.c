#include "client/cli/bench/samples.h"

#include <stdlib.h>
#include <string.h>

#include "client/toolkit/files/array.h"

bool round_at(const struct load_options *options, double seconds, uint32_t *round)
{
    double rounds = seconds / options->duration;
    if (rounds < 0 || rounds >= (double)options->rounds)
        return false;
    *round = (uint32_t)rounds;
    return true;
}

bool samples_add(struct samples *samples, const struct sample *sample)
{
    pthread_mutex_lock(&samples->lock);
    bool kept = ARRAY_PUSH(samples->items, samples->count, samples->capacity, *sample);
    pthread_mutex_unlock(&samples->lock);
    return kept;
}

static struct stage_sum *find_stage(struct samples *samples, const char *name)
{
    for (struct stage_sum *stage = samples->stages; stage < samples->stages + MAX_STAGES; stage++) {
        if (!stage->name)
            stage->name = strdup(name);
        if (!stage->name || strcmp(stage->name, name) == 0)
            return stage->name ? stage : NULL;
    }
    return NULL;
}

bool samples_add_stage(struct samples *samples, const char *name, double ms)
{
    pthread_mutex_lock(&samples->lock);
    struct stage_sum *stage = find_stage(samples, name);
    if (stage) {
        stage->ms += ms;
        stage->replies++;
    }
    pthread_mutex_unlock(&samples->lock);
    return stage != NULL;
}

void samples_free(struct samples *samples)
{
    free(samples->items);
    for (size_t i = 0; i < MAX_STAGES; i++)
        free(samples->stages[i].name);
}
