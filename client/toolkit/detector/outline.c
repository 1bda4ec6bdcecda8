#include "client/toolkit/detector/outline.h"

// The sine of 6 degrees. A module that is inclined by less counts as part of a barrel or a disk.
#define MAX_LEAN 0.1
// mm. A module that touches the beam line still has a finite eta.
#define MIN_RADIUS 1.0

struct outline outline_facing(const struct plane *module)
{
    struct outline outline = {
        GBTS__LAYER__TYPE__BARREL, 1, 0, EMPTY_RANGE, EMPTY_RANGE, EMPTY_RANGE, EMPTY_RANGE, EMPTY_RANGE};
    struct vector normal = module->normal, centre = module->centre;
    if (fabs(normal.z) < MAX_LEAN)
        return outline;
    double outward = (normal.x * centre.x + normal.y * centre.y) / fmax(vector_radius(centre), MIN_RADIUS);
    double length = copysign(hypot(outward, normal.z), outward);
    bool disk = outward / length < MAX_LEAN;
    outline.type = disk ? GBTS__LAYER__TYPE__END_CAP : GBTS__LAYER__TYPE__OTHER;
    outline.normal_r = disk ? 0 : outward / length;
    outline.normal_z = disk ? 1 : normal.z / length;
    return outline;
}

static void include_point(struct outline *outline, struct vector point)
{
    double r = fmax(vector_radius(point), MIN_RADIUS);
    range_include(&outline->across, outline_across(outline, r, point.z));
    range_include(&outline->along, outline_along(outline, r, point.z));
    range_include(&outline->r, r);
    range_include(&outline->z, point.z);
    range_include(&outline->eta, asinh(point.z / r));
}

// A flat module comes nearest to the beam somewhere along an edge, not at a corner.
void outline_include(struct outline *outline, const struct plane *module)
{
    for (int i = 0; i < 4; i++) {
        struct vector corner = plane_corner(module, i);
        struct vector edge = vector_minus(plane_corner(module, (i + 1) % 4), corner);
        include_point(outline, corner);
        double toward = -(corner.x * edge.x + corner.y * edge.y), square = edge.x * edge.x + edge.y * edge.y;
        if (toward > 0 && toward < square)
            include_point(outline, vector_step(corner, toward / square, edge));
    }
}
