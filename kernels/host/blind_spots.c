#include "kernels/host/blind_spots.h"

#include "kernels/host/extent.h"

// mm round a module that is off, and round a gap between modules. It covers scattering, and the track's own errors.
#define MARGIN 1.5F
#define MAX_MARGIN_CELLS 8

// Modules are staggered, so each is taken where a track from the origin through it meets the layer's mean surface.
static void mark_patch(uint32_t *blind, const struct layer *layer, const struct extent *box, bool is_off)
{
    float low = FLT_MAX, high = -FLT_MAX, margin = is_off ? MARGIN : 0;
    for (int corner = 0; corner < 4; corner++) {
        float r = corner / 2 ? box->r_max : box->r_min, z = corner % 2 ? box->z_max : box->z_min;
        float scale = clamp_float(layer->depth / (layer->normal_r * r + layer->normal_z * z), 0.8F, 1.25F);
        float along = scale * (layer->normal_r * z - layer->normal_z * r);
        low = min_float(low, along - margin);
        high = max_float(high, along + margin);
    }
    float half_width = box->phi_half_width + margin / max_float(box->r_min, 1);
    uint32_t width = azimuth_from_radians(min_float(half_width, 3)), first = (box->phi - width) >> BLIND_SECTOR_SHIFT;
    uint32_t count =
        half_width < 3 ? (((box->phi + width) >> BLIND_SECTOR_SHIFT) - first) % BLIND_SECTORS + 1 : BLIND_SECTORS;
    for (uint32_t row = blind_row(layer, low), last = blind_row(layer, high); row <= last; row++) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t cell = row * BLIND_SECTORS + (first + i) % BLIND_SECTORS, bit = 1U << cell % 32;
            blind[cell / 32] = is_off ? blind[cell / 32] | bit : blind[cell / 32] & ~bit;
        }
    }
}

static void mark_module(uint32_t *blind, const struct detector *detector, uint32_t index)
{
    const struct module *module = &detector->modules[index];
    uint32_t cuts = extent_cuts(&detector->extents[index]);
    for (uint32_t patch = 0; patch < cuts * cuts; patch++) {
        const struct extent box = extent_of_patch(detector, module, cuts, patch);
        mark_patch(blind + (size_t)module->layer * BLIND_WORDS, &detector->layers[module->layer], &box,
                   module_is_off(module));
    }
}

static void mark_modules(uint32_t *blind, const struct detector *detector, bool is_off)
{
    for (uint32_t i = 0; i < detector->module_count; i++)
        if (detector->modules[i].layer != NONE && module_is_off(&detector->modules[i]) == is_off)
            mark_module(blind, detector, i);
}

// By the margin, rounded to whole cells.
static void widen_gaps(uint32_t *blind, const struct layer *layer)
{
    uint32_t gaps[BLIND_WORDS];
    memcpy(gaps, blind, sizeof gaps);
    float height = (layer->along_max - layer->along_min) / BLIND_ROWS;
    uint32_t rows = (uint32_t)clamp_float(MARGIN / height + 0.5F, 0, MAX_MARGIN_CELLS);
    for (uint32_t cell = 0; cell < BLIND_ROWS * BLIND_SECTORS; cell++) {
        if (!(gaps[cell / 32] >> cell % 32 & 1))
            continue;
        uint32_t row = cell / BLIND_SECTORS, last_row = min_u32(row + rows, BLIND_ROWS - 1);
        float along = layer->along_min + ((float)row + 0.5F) * height;
        float r = max_float(layer->depth * layer->normal_r - along * layer->normal_z, 1);
        uint32_t sectors = (uint32_t)clamp_float(MARGIN / r * BLIND_SECTORS / (2 * PI_F) + 0.5F, 0, MAX_MARGIN_CELLS);
        for (uint32_t near_row = row - min_u32(row, rows); near_row <= last_row; near_row++) {
            for (uint32_t i = 0; i <= 2 * sectors; i++) {
                uint32_t near = near_row * BLIND_SECTORS + (cell - sectors + i) % BLIND_SECTORS;
                blind[near / 32] |= 1U << near % 32;
            }
        }
    }
}

void blind_spots_find(uint32_t *blind, const struct detector *detector)
{
    memset(blind, 0xff, (size_t)detector->layer_count * BLIND_WORDS * sizeof *blind);
    mark_modules(blind, detector, false);
    for (uint32_t i = 0; i < detector->layer_count; i++)
        widen_gaps(blind + (size_t)i * BLIND_WORDS, &detector->layers[i]);
    // Those that are off come last, and so count even where a live one overlaps them.
    mark_modules(blind, detector, true);
}
