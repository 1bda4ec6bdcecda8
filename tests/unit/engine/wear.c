#include "tests/unit/engine/wear.h"

#include "client/toolkit/simulator/defects.h"
#include "client/toolkit/simulator/random.h"
#include "proto/module_table.h"

enum {
    MAX_MASKED = 1 << 16
};

struct wear *wear_create(const Gbts__Geometry *geometry)
{
    struct wear *wear = zeroed(1, sizeof *wear);
    *wear = (struct wear){geometry, GBTS__CONDITIONS__INIT, GBTS__CALIBRATION__INIT};
    Gbts__Conditions *conditions = &wear->conditions;
    size_t count = geometry->modules->n_id;
    conditions->fingerprint = module_table_fingerprint(geometry->modules);
    conditions->n_module = conditions->n_threshold = conditions->n_shift_u = conditions->n_shift_v = count;
    conditions->module = geometry->modules->id;
    conditions->threshold = zeroed(count, sizeof(float));
    conditions->shift_u = zeroed(count, sizeof(float));
    conditions->shift_v = zeroed(count, sizeof(float));
    conditions->masked_module = zeroed(MAX_MASKED, sizeof(uint64_t));
    conditions->masked_channel0 = zeroed(MAX_MASKED, sizeof(uint32_t));
    conditions->masked_channel1 = zeroed(MAX_MASKED, sizeof(uint32_t));
    conditions->calibration = &wear->calibration;
#define MAKE_COLUMN(name, ...)                       \
    wear->calibration.n_##name = geometry->n_layers; \
    wear->calibration.name = zeroed(geometry->n_layers, sizeof(float));
    CALIBRATION_COLUMNS(MAKE_COLUMN)
    return wear;
}

void wear_free(struct wear *wear)
{
    free(wear->conditions.threshold);
    free(wear->conditions.shift_u);
    free(wear->conditions.shift_v);
    free(wear->conditions.masked_module);
    free(wear->conditions.masked_channel0);
    free(wear->conditions.masked_channel1);
#define FREE_COLUMN(name, ...) free(wear->calibration.name);
    CALIBRATION_COLUMNS(FREE_COLUMN)
    free(wear);
}

void wear_mask(struct wear *wear, uint64_t module, uint32_t channel0, uint32_t channel1)
{
    Gbts__Conditions *conditions = &wear->conditions;
    size_t next = conditions->n_masked_module;
    EXPECT(next < MAX_MASKED, "too many channels are masked");
    conditions->masked_module[next] = module;
    conditions->masked_channel0[next] = channel0;
    conditions->masked_channel1[next] = channel1;
    conditions->n_masked_module = conditions->n_masked_channel0 = conditions->n_masked_channel1 = next + 1;
}

void wear_turn_off(struct wear *wear, uint64_t module)
{
    wear->conditions.threshold[module_table_find(wear->geometry->modules, module)] = INFINITY;
}

void wear_turn_off_layer(struct wear *wear, size_t layer)
{
    for (size_t i = 0; i < wear->geometry->modules->n_id; i++)
        if (wear->geometry->modules->layer[i] == (int32_t)layer)
            wear->conditions.threshold[i] = INFINITY;
}

bool wear_is_off(const struct wear *wear, uint64_t module)
{
    return isinf(wear->conditions.threshold[module_table_find(wear->geometry->modules, module)]);
}

void wear_calibrate(struct wear *wear, float size)
{
    Gbts__Calibration *calibration = &wear->calibration;
    calibration->beam_spread = 0.04F * size;
    for (size_t i = 0; i < wear->geometry->n_layers; i++) {
        calibration->error_across[i] = 0.01F * size * (float)((i + 1) % 4);
        calibration->error_along[i] = 0.02F * size * (float)(i % 3);
        calibration->material[i] = 0.015F * size * (float)((i + 2) % 3);
        calibration->length_spread[i] = 0.45F * size * (float)(i % 5);
    }
}

void wear_at_random(struct wear *wear, struct event_cells *cells, uint64_t seed)
{
    struct random random = {seed};
    for (size_t i = 0; i < wear->conditions.n_module; i++) {
        double draw = random_share(&random);
        wear->conditions.threshold[i] = draw < 0.04 ? INFINITY : 0;
        wear->conditions.shift_u[i] = draw > 0.7 ? 0.004F : 0;
        wear->conditions.shift_v[i] = draw > 0.8 ? -0.007F : 0;
    }
    struct event_cells kept = {0};
    for (size_t i = 0; i < cells->count; i++) {
        double draw = random_share(&random);
        if (draw < 0.05)
            wear_mask(wear, cells->module[i], cells->channel0[i], cells->channel1[i]);
        if (draw < 0.94)
            cells_add(&kept, cells->module[i], cells->channel0[i], cells->channel1[i], cells->activation[i]);
    }
    event_cells_free(cells);
    *cells = kept;
}

struct event_cells wear_collisions(struct wear *wear, uint32_t collisions, uint64_t seed)
{
    struct simulation settings = sample_simulation(collisions, seed);
    settings.threshold = 0.005;
    settings.lorentz_drift = 0.05;
    settings.dead_share = settings.lost_share = 0.03;
    settings.hot_channels = 0.1;
    settings.misalignment = 0.02;
    struct event_cells cells = sample_collisions_in(wear->geometry, settings);
    wear_at_random(wear, &cells, seed);
    for (size_t i = 0; i < wear->conditions.n_module; i++)
        if (defect_module_is_dead(&settings, i))
            wear->conditions.threshold[i] = INFINITY;
    wear_calibrate(wear, 1);
    return cells;
}
