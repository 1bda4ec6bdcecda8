#include "client/toolkit/calibration/rings.h"

#include "client/toolkit/detector/plane.h"
#include "client/toolkit/files/array.h"

// Of a module's shorter side. Neighbours in a ring are staggered, so that they can overlap.
#define RING_TOLERANCE 0.25

static int by_place(const void *left, const void *right)
{
    const struct ring_member *a = left, *b = right;
    if (a->ring != b->ring)
        return ORDER(a->ring, b->ring);
    return a->place != b->place ? ORDER(a->place, b->place) : ORDER(a->module, b->module);
}

static void split(struct ring_member *members, size_t count, const Gbts__Geometry *geometry, bool by_radius)
{
    for (size_t i = 0; i < count; i++) {
        struct plane plane = module_plane(geometry, members[i].module);
        struct vector middle =
            plane_point(&plane, (plane.low[0] + plane.high[0]) / 2, (plane.low[1] + plane.high[1]) / 2);
        members[i].place = by_radius ? vector_radius(middle) : middle.z;
    }
    array_sort(members, count, sizeof *members, by_place);
    for (size_t i = 0, ring = 0; i < count; ring++) {
        const struct ring_member first = members[i];
        struct plane plane = module_plane(geometry, first.module);
        double end = first.place + RING_TOLERANCE * fmin(plane.high[0] - plane.low[0], plane.high[1] - plane.low[1]);
        do
            members[i++].ring = ring;
        while (i < count && members[i].ring == first.ring && members[i].place <= end);
    }
}

void rings_sort(struct ring_member *members, size_t count, const Gbts__Geometry *geometry)
{
    const Gbts__ModuleTable *table = geometry->modules;
    for (size_t i = 0; i < count; i++)
        members[i].ring = (uint64_t)table->layer[members[i].module] << 32 | table->design[members[i].module];
    split(members, count, geometry, false);
    split(members, count, geometry, true);
}
