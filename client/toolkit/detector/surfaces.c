#include "client/toolkit/detector/surfaces.h"

#include <math.h>
#include <string.h>

#include "client/toolkit/files/array.h"

// mm: for placeholders and the length of strips, where the file has no size.
#define NOMINAL_HALF_LENGTH 100.0

static void set_half_lengths(struct surface *surface, double x, double y)
{
    surface->low[0] = -(surface->high[0] = x);
    surface->low[1] = -(surface->high[1] = y);
}

void surface_set_shape(struct surface *surface, enum shape shape, const double bounds[SURFACE_BOUNDS])
{
    double reach = NOMINAL_HALF_LENGTH;
    for (int i = 0; i < SURFACE_BOUNDS; i++)
        reach = fmax(reach, fabs(bounds[i]));
    surface->shape = shape;
    set_half_lengths(surface, reach, reach);
    if (shape == SHAPE_RECTANGLE && bounds[0] < bounds[2] && bounds[1] < bounds[3]) {
        memcpy(surface->low, bounds, sizeof surface->low);
        memcpy(surface->high, bounds + 2, sizeof surface->high);
        surface->has_outline = true;
    }
    // Newer versions add an angle by which a trapezoid is turned. Older tables leave -1 in its place.
    bool is_upright = bounds[3] == 0 || bounds[3] == -1;
    if (shape == SHAPE_TRAPEZOID && fmax(bounds[0], bounds[1]) > 0 && bounds[2] > 0 && is_upright) {
        set_half_lengths(surface, fmax(bounds[0], bounds[1]), bounds[2]);
        surface->has_outline = true;
    }
}

bool surfaces_add(struct surfaces *surfaces, const struct surface *surface, struct failure *failure)
{
    if (surfaces->count == MAX_MODULES)
        return FAILED(failure, "too large: a detector may have %d modules", MAX_MODULES);
    return ARRAY_PUSH(surfaces->items, surfaces->count, surfaces->capacity, *surface) || FAILED(failure, OUT_OF_MEMORY);
}
