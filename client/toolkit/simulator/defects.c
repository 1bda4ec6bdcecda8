#include "client/toolkit/simulator/defects.h"

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/simulator/random.h"

// Standard deviations. One module in 65,000 would lie further off.
#define MAX_DISPLACEMENT 5.0

enum defect {
    DEAD_MODULE,
    LOST_CHANNELS,
    HOT_CHANNEL_COUNT,
    HOT_CHANNELS,
    DISPLACEMENT,
};

// Events have streams from 0 up, so modules take theirs from the other end.
static struct random module_stream(const struct simulation *settings, enum defect defect, size_t module)
{
    return random_stream(settings->seed, UINT64_MAX - ((uint64_t)defect << 32) - module);
}

static struct random channel_stream(const struct simulation *settings, enum defect defect, size_t module,
                                    uint64_t channel)
{
    return random_stream(module_stream(settings, defect, module).state, channel);
}

bool defect_module_is_dead(const struct simulation *settings, size_t module)
{
    struct random random = module_stream(settings, DEAD_MODULE, module);
    return random_share(&random) < settings->dead_share;
}

bool defect_channel_is_lost(const struct simulation *settings, size_t module, uint32_t channel0, uint32_t channel1)
{
    struct random random = channel_stream(settings, LOST_CHANNELS, module, (uint64_t)channel1 << 32 | channel0);
    return random_share(&random) < settings->lost_share;
}

uint32_t defect_hot_channel_count(const struct simulation *settings, size_t module)
{
    struct random random = module_stream(settings, HOT_CHANNEL_COUNT, module);
    return random_poisson(&random, settings->hot_channels);
}

struct hot_channel defect_hot_channel(const struct simulation *settings, const Gbts__Geometry *geometry, size_t module,
                                      uint32_t number)
{
    const Gbts__ModuleDesign *design = module_design(geometry, module);
    struct random random = channel_stream(settings, HOT_CHANNELS, module, number);
    struct hot_channel hot;
    hot.channel0 = (uint32_t)(random_bits(&random) % design->axis0->channels);
    hot.channel1 = (uint32_t)(random_bits(&random) % design->axis1->channels);
    return hot;
}

struct vector defect_displacement(const struct simulation *settings, size_t module)
{
    struct random random = module_stream(settings, DISPLACEMENT, module);
    for (;;) {
        struct vector displacement = random_vector(&random, 1, 1);
        if (vector_length(displacement) <= MAX_DISPLACEMENT)
            return vector_scale(displacement, settings->misalignment);
    }
}

double defect_max_displacement(const struct simulation *settings)
{
    return MAX_DISPLACEMENT * settings->misalignment;
}
