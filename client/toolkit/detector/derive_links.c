// Links from test tracks on a grid in z0 and eta: two bins are linked when some track can meet them in succession.
#include <stdlib.h>

#include "client/toolkit/detector/derive_steps.h"
#include "client/toolkit/files/array.h"

// The grid's steps and extent. MAX_ETA lies just beyond the reach of a forward detector such as LHCb's VELO.
#define Z0_STEP 4.0
#define ETA_STEP 0.01
#define MAX_ETA 5.3
// mm along a layer. It covers scattering, a displaced beam, and what falls between the test tracks.
#define MARGIN 1.0
// MeV. The slowest track served. Bending lengthens its path, so that it reaches each radius at a larger |z|.
#define MIN_PT 400.0

struct track {
    double z0, tau;
};

struct crossing {
    double r;
    uint32_t first_bin, last_bin;
    bool certain; // false near the layer's edge, where the track may pass it by
};

struct linker {
    const struct derivation *settings;
    const struct outline *outlines;
    const Gbts__Geometry *geometry;
    struct link_set links;
    struct crossing crossings[MAX_LAYERS];
};

// The radius at which a straight track reaches the given depth of the layer. It is negative if that is behind it.
static double radius_at(const struct outline *outline, struct track track, double across)
{
    return (across - outline_across(outline, 0, track.z0)) / outline_across(outline, 1, track.tau);
}

static struct track bent(struct track track, double r, double field)
{
    double sine = fmin(r * MEV_PER_TESLA_MM * fabs(field) / (2 * MIN_PT), 1);
    return (struct track){track.z0, sine > 0 ? track.tau * asin(sine) / sine : track.tau};
}

// Takes the straight and the most bent track through both faces of the layer, and the bins between them.
static bool cross_layer(const struct linker *linker, size_t layer, struct track track, struct crossing *crossing)
{
    const struct outline *outline = &linker->outlines[layer];
    crossing->r = radius_at(outline, track, range_middle(outline->across));
    if (!(crossing->r > outline->r.low / 2 && crossing->r < outline->r.high * 2))
        return false;
    const struct track tracks[] = {track, bent(track, crossing->r, linker->geometry->field)};
    struct range along = EMPTY_RANGE, slope = EMPTY_RANGE;
    for (int i = 0; i < 4; i++) {
        double r = radius_at(outline, tracks[i / 2], i % 2 ? outline->across.high : outline->across.low);
        for (int side = -1; side <= 1; side += 2) {
            double near_r = r - side * MARGIN * outline->normal_z;
            double near_z = track.z0 + tracks[i / 2].tau * r + side * MARGIN * outline->normal_r;
            range_include(&along, outline_along(outline, near_r, near_z));
            range_include(&slope, near_z / fmax(near_r, MARGIN));
        }
    }
    if (along.high < outline->along.low || along.low > outline->along.high)
        return false;
    crossing->certain = along.low >= outline->along.low && along.high <= outline->along.high;
    crossing->first_bin = layer_bin(linker->geometry->layers[layer], asinh(slope.low));
    crossing->last_bin = layer_bin(linker->geometry->layers[layer], asinh(slope.high));
    return true;
}

static int by_radius(const void *left, const void *right)
{
    const struct crossing *a = left, *b = right;
    return a->r != b->r ? ORDER(a->r, b->r) : ORDER(a->first_bin, b->first_bin);
}

static void link_bins(struct linker *linker, const struct crossing *inner, const struct crossing *outer)
{
    for (size_t from = inner->first_bin; from <= inner->last_bin; from++)
        for (size_t to = outer->first_bin; to <= outer->last_bin; to++)
            *link_at(&linker->links, from, to) = true;
}

static void follow_track(struct linker *linker, struct track track)
{
    struct crossing *crossings = linker->crossings;
    size_t count = 0;
    for (size_t layer = 0; layer < linker->geometry->n_layers; layer++)
        count += cross_layer(linker, layer, track, &crossings[count]);
    array_sort(crossings, count, sizeof *crossings, by_radius);

    // A link that skips a layer adds many edges, so it is made only if the track would keep min_layers.
    size_t may_miss = count > linker->settings->min_layers;
    for (size_t inner = 0; inner < count; inner++) {
        size_t missed = 0;
        for (size_t outer = inner + 1; outer < count && missed <= may_miss; outer++) {
            link_bins(linker, &crossings[inner], &crossings[outer]);
            missed += crossings[outer].certain;
        }
    }
}

static void follow_test_tracks(struct linker *linker)
{
    double z0 = linker->settings->z0;
    int z0_steps = (int)ceil(z0 / Z0_STEP), eta_steps = (int)(MAX_ETA / ETA_STEP);
    for (int i = -eta_steps; i <= eta_steps; i++) {
        double tau = sinh(i * ETA_STEP);
        for (int j = -z0_steps; j <= z0_steps; j++)
            follow_track(linker, (struct track){j ? z0 * j / z0_steps : 0, tau});
    }
}

bool derive_links(const struct derivation *settings, const struct outline *layers, Gbts__Geometry *geometry,
                  struct failure *failure)
{
    struct linker linker = {.settings = settings, .outlines = layers, .geometry = geometry};
    if (!link_set_make(&linker.links, geometry, false, failure))
        return false;
    follow_test_tracks(&linker);
    bool stored = link_set_store(&linker.links, geometry, failure);
    free(linker.links.linked);
    return stored;
}
