// Where a track must leave a hit. A layer's surface is cut into cells, and one is live if the shadow of a live module
// touches it and each cell within a margin of it, and none of a module that is off touches it.
#include "tests/unit/engine/reference/reference.h"

#define OFF_MARGIN 1.5 // mm

enum {
    ROWS = 128,
    SECTORS = 256
};

// As cast from the origin.
static struct shadow shadow_of(const struct layer_outline *layer, struct box box, bool is_off)
{
    double margin = is_off ? OFF_MARGIN : 0;
    struct shadow shadow = {is_off, {INFINITY, -INFINITY}, box.phi, box.half_width + margin / box.r.min};
    for (int corner = 0; corner < 4; corner++) {
        double r = corner & 1 ? box.r.min : box.r.max, z = corner & 2 ? box.z.min : box.z.max;
        double scale =
            (layer->r * layer->along_z - layer->z * layer->along_r) / (r * layer->along_z - z * layer->along_r);
        scale = fmin(fmax(scale, 0.8), 1.25);
        double along = (scale * r - layer->r) * layer->along_r + (scale * z - layer->z) * layer->along_z;
        include(&shadow.along, along - margin);
        include(&shadow.along, along + margin);
    }
    return shadow;
}

uint32_t cuts_of(const struct trial *trial, size_t module)
{
    return (uint32_t)fmin(fmax(box_of(trial, module, 1, 0).half_width / 0.05, 1), 16);
}

void cast_shadows(const struct trial *trial, size_t module, struct layer_outline *layer)
{
    uint32_t cuts = cuts_of(trial, module);
    layer->shadows = realloc(layer->shadows, (layer->shadow_count + (size_t)cuts * cuts) * sizeof *layer->shadows);
    EXPECT(layer->shadows, "out of memory");
    for (uint32_t patch = 0; patch < cuts * cuts; patch++)
        layer->shadows[layer->shadow_count++] =
            shadow_of(layer, box_of(trial, module, cuts, patch), is_off(trial, module));
}

// The cell is widened by that share of its size.
static bool is_touched(const struct layer_outline *layer, int row, double sector, bool by_off, double slack)
{
    double height = (layer->last - layer->first) / ROWS, width = 2 * M_PI / SECTORS;
    double along = layer->first + (row + 0.5) * height, phi = (sector + 0.5) * width;
    for (const struct shadow *shadow = layer->shadows; shadow < layer->shadows + layer->shadow_count; shadow++)
        if (shadow->is_off == by_off &&
            fmax(shadow->along.min - along, along - shadow->along.max) < (0.5 + slack) * height &&
            fabs(angle_between(shadow->phi, phi)) < shadow->half_width + (0.5 + slack) * width)
            return true;
    return false;
}

static int margin_in_cells(double size)
{
    return (int)fmin(round(OFF_MARGIN / size), 8);
}

static bool cell_is_live(const struct layer_outline *layer, double along, double phi, double slack)
{
    double height = (layer->last - layer->first) / ROWS, width = 2 * M_PI / SECTORS, sector = floor(phi / width);
    int row = (int)floor((along - layer->first) / height), rows = margin_in_cells(height);
    for (int near = (int)fmax(row - rows, 0); near <= row + rows && near < ROWS; near++) {
        double r = layer->r + (layer->first + (near + 0.5) * height) * layer->along_r;
        for (int sectors = margin_in_cells(fmax(r, 1) * width), step = -sectors; step <= sectors; step++)
            if (!is_touched(layer, near, sector + step, false, slack))
                return false;
    }
    return !is_touched(layer, row, sector, true, slack);
}

bool is_live(const struct layer_outline *layer, double along, double phi, struct ruling *ruling)
{
    bool live = cell_is_live(layer, along, phi, 0);
    for (int way = -1; way <= 1; way += 2)
        ruling->torn |= cell_is_live(layer, along + way * 0.005, phi + way * 1e-5, way * 2e-4) != live;
    return live;
}
