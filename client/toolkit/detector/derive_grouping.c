// Modules into layers. Modules that differ only in phi form a ring, and a layer is a chain of neighbouring rings.
#include <stdlib.h>

#include "client/toolkit/detector/derive_steps.h"
#include "client/toolkit/files/array.h"

// mm. Modules whose outlines agree this well are one ring, which spares comparing each module with every other.
#define RING_TOLERANCE 0.5
// The cosine of 10 degrees: inclined rings that face further apart are never one layer.
#define MIN_ALIGNMENT 0.985
// Near the beam, barrels stand closer than layer_gap. There the gap is this share of the radius.
#define MAX_GAP_SHARE 0.15

struct ring {
    struct outline outline; // of its first module
    size_t parent;          // an earlier ring of the same layer, or itself
    size_t layer;
};

struct grouping {
    size_t count, capacity;
    struct ring *rings;
};

static bool same_range(struct range a, struct range b)
{
    return fabs(a.low - b.low) < RING_TOLERANCE && fabs(a.high - b.high) < RING_TOLERANCE;
}

static bool face_alike(const struct outline *a, const struct outline *b)
{
    return a->type == b->type && a->normal_r * b->normal_r + a->normal_z * b->normal_z > MIN_ALIGNMENT;
}

static size_t find_ring(const struct grouping *grouping, const struct outline *module)
{
    for (size_t i = grouping->count; i-- > 0;) {
        const struct outline *ring = &grouping->rings[i].outline;
        if (same_range(ring->z, module->z) && same_range(ring->r, module->r) && face_alike(ring, module))
            return i;
    }
    return grouping->count;
}

// Until the layers are known, the table's layer column holds each module's ring.
static bool find_rings(Gbts__Geometry *geometry, struct grouping *grouping)
{
    Gbts__ModuleTable *table = geometry->modules;
    for (size_t i = 0; i < table->n_id; i++) {
        if (table->layer[i] < 0)
            continue;
        struct plane plane = module_plane(geometry, i);
        struct ring ring = {.outline = outline_facing(&plane), .parent = grouping->count};
        outline_include(&ring.outline, &plane);
        size_t found = find_ring(grouping, &ring.outline);
        if (found == grouping->count && !ARRAY_PUSH(grouping->rings, grouping->count, grouping->capacity, ring))
            return false;
        table->layer[i] = (int32_t)found;
    }
    return true;
}

static bool are_neighbours(const struct outline *a, const struct outline *b, double gap)
{
    if (!face_alike(a, b))
        return false;
    double dr = range_middle(a->r) - range_middle(b->r), dz = range_middle(a->z) - range_middle(b->z);
    double half_lengths = (a->along.high - a->along.low + b->along.high - b->along.low) / 2;
    double across = a->type == GBTS__LAYER__TYPE__BARREL ? fmin(gap, MAX_GAP_SHARE * a->r.low) : gap;
    return fabs(outline_across(a, dr, dz)) <= across && fabs(outline_along(a, dr, dz)) <= half_lengths + gap;
}

static size_t root_of(struct ring *rings, size_t ring)
{
    while (rings[ring].parent != ring)
        ring = rings[ring].parent = rings[rings[ring].parent].parent;
    return ring;
}

static void join_rings(struct grouping *grouping, double gap)
{
    struct ring *rings = grouping->rings;
    for (size_t i = 0; i < grouping->count; i++) {
        for (size_t j = 0; j < i; j++) {
            if (!are_neighbours(&rings[i].outline, &rings[j].outline, gap))
                continue;
            size_t a = root_of(rings, i), b = root_of(rings, j);
            rings[a > b ? a : b].parent = a > b ? b : a;
        }
    }
}

// Barrels from the inside out, then disks and then inclined rings along z.
static int layer_order(const struct outline *a, const struct outline *b)
{
    if (a->type != b->type)
        return ORDER(a->type, b->type);
    int by_r = ORDER(a->r.low, b->r.low), by_z = ORDER(a->z.low, b->z.low);
    if (a->type == GBTS__LAYER__TYPE__BARREL)
        return by_r ? by_r : by_z;
    return by_z ? by_z : by_r;
}

// The number of layers that come before this root's.
static size_t rank_of(const struct grouping *grouping, size_t root)
{
    size_t rank = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        int order = layer_order(&grouping->rings[i].outline, &grouping->rings[root].outline);
        rank += grouping->rings[i].parent == i && (order < 0 || (order == 0 && i < root));
    }
    return rank;
}

static bool number_layers(struct grouping *grouping, struct outline *layers, size_t *count, struct failure *failure)
{
    *count = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        struct ring *ring = &grouping->rings[i];
        size_t root = root_of(grouping->rings, i);
        ring->layer = root == i ? rank_of(grouping, i) : grouping->rings[root].layer;
        if (ring->layer >= MAX_LAYERS)
            return FAILED(failure, "the modules form more than %d layers: try a larger --layer-gap", MAX_LAYERS);
        if (root == i) {
            layers[ring->layer] = ring->outline;
            ++*count;
        }
    }
    return true;
}

static void assign_modules(const struct grouping *grouping, Gbts__Geometry *geometry, struct outline *layers)
{
    Gbts__ModuleTable *table = geometry->modules;
    for (size_t i = 0; i < table->n_id; i++) {
        if (table->layer[i] < 0)
            continue;
        table->layer[i] = (int32_t)grouping->rings[table->layer[i]].layer;
        struct plane plane = module_plane(geometry, i);
        outline_include(&layers[table->layer[i]], &plane);
    }
}

bool derive_grouping(const struct derivation *settings, Gbts__Geometry *geometry, struct outline layers[MAX_LAYERS],
                     size_t *count, struct failure *failure)
{
    struct grouping grouping = {0};
    bool ok = find_rings(geometry, &grouping) || FAILED(failure, OUT_OF_MEMORY);
    if (ok && grouping.count == 0)
        ok = FAILED(failure, "no module can give seeds: none has a pitch of at most %g mm (--max-pitch) on both axes",
                    settings->max_pitch);
    if (ok) {
        join_rings(&grouping, settings->layer_gap);
        ok = number_layers(&grouping, layers, count, failure);
    }
    if (ok)
        assign_modules(&grouping, geometry, layers);
    free(grouping.rings);
    return ok;
}
