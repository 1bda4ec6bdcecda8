// A layer's pitches and its place in the r-z plane, from its modules.
#include "tests/unit/engine/engine_fixture.h"
#include "tests/unit/engine/reference/reference.h"

// From the z axis to the nearest point between the two.
static double least_r(const double *a, const double *b)
{
    double x = b[0] - a[0], y = b[1] - a[1];
    if ((a[0] * x + a[1] * y) * (b[0] * x + b[1] * y) < 0)
        return fabs(a[0] * y - a[1] * x) / hypot(x, y);
    return fmin(hypot(a[0], a[1]), hypot(b[0], b[1]));
}

struct box box_of(const struct trial *trial, size_t module, uint32_t cuts, uint32_t patch)
{
    static const uint32_t round_the_rim[4][2] = {{0, 0}, {0, 1}, {1, 1}, {1, 0}};
    const uint32_t first[] = {patch / cuts, patch % cuts};
    double corners[4][3];
    for (int i = 0; i < 4; i++) {
        double local[2];
        for (int axis = 0; axis < 2; axis++) {
            const Gbts__Axis *along = axis_of(trial, module, axis);
            local[axis] = edge_of_channel(along, along->channels * (first[axis] + round_the_rim[i][axis]) / cuts) +
                          shift_of(trial, module, axis);
        }
        place_on_module(trial, module, local, corners[i]);
    }
    double middle = atan2(corners[1][1] + corners[3][1], corners[1][0] + corners[3][0]);
    struct box box = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}, middle, 0};
    for (int i = 0; i < 4; i++) {
        include(&box.r, hypot(corners[i][0], corners[i][1]));
        include(&box.r, least_r(corners[i], corners[(i + 1) % 4]));
        include(&box.z, corners[i][2]);
        box.half_width = fmax(box.half_width, fabs(angle_between(middle, atan2(corners[i][1], corners[i][0]))));
    }
    return box;
}

// It leaves sums in the outline, and those of the pitches are of squares.
static void add_module(struct layer_outline *sums, const struct trial *trial, size_t module, struct box box)
{
    const Gbts__Geometry *geometry = trial->geometry;
    const float *centre = geometry->centre + 3 * module;
    const float *u = geometry->axis_u + 3 * module, *v = geometry->axis_v + 3 * module;
    double phi = atan2((double)centre[1], (double)centre[0]), c = cos(phi), s = sin(phi);
    double turn = atan2(v[1] * c - v[0] * s, u[1] * c - u[0] * s); // from u to the way round the beam
    double pitch_u = error_pitch(trial, module, 0), pitch_v = error_pitch(trial, module, 1);
    sums->pitch_across += pow(pitch_u * cos(turn), 2) + pow(pitch_v * sin(turn), 2);
    sums->pitch_along += pow(pitch_u * sin(turn), 2) + pow(pitch_v * cos(turn), 2);
    double along_r = -normal_along(geometry, module, 0, 0, 1), along_z = normal_along(geometry, module, c, s, 0);
    double sense = copysign(1, along_r * sums->along_r + along_z * sums->along_z);
    sums->along_r += sense * along_r;
    sums->along_z += sense * along_z;
    sums->r += (box.r.min + box.r.max) / 2;
    sums->z += (box.z.min + box.z.max) / 2;
}

static struct layer_outline outline_layer(const struct trial *trial, int32_t layer, const struct box *boxes)
{
    const Gbts__Geometry *geometry = trial->geometry;
    struct layer_outline sums = {0};
    double count = 0;
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        if (geometry->modules->layer[i] == layer) {
            add_module(&sums, trial, i, boxes[i]);
            count++;
        }
    }
    double r = sums.r / count, z = sums.z / count, lean = atan2(sums.along_r, sums.along_z);
    struct range reach = {INFINITY, -INFINITY};
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        for (int corner = 0; corner < 4 && geometry->modules->layer[i] == layer; corner++)
            include(&reach, ((corner & 1 ? boxes[i].r.min : boxes[i].r.max) - r) * sin(lean) +
                                ((corner & 2 ? boxes[i].z.min : boxes[i].z.max) - z) * cos(lean));
    return (struct layer_outline){.pitch_across = sqrt(sums.pitch_across / count),
                                  .pitch_along = sqrt(sums.pitch_along / count),
                                  .r = r,
                                  .z = z,
                                  .along_r = sin(lean),
                                  .along_z = cos(lean),
                                  .first = reach.min,
                                  .last = reach.max};
}

static size_t layer_with_bin(const Gbts__Geometry *geometry, uint32_t bin)
{
    size_t layer = 0;
    while (bin - geometry->layers[layer]->first_bin >= geometry->layers[layer]->bin_count)
        layer++;
    return layer;
}

// The steepest track from the beam line to a layer that some link leads to, and its least step between two disks.
static void find_reach(struct trial *trial)
{
    const Gbts__Geometry *geometry = trial->geometry;
    double max_z0 = config_value(&trial->config, "max-z0");
    trial->max_tau = 0;
    trial->min_dr = INFINITY;
    for (size_t i = 0; i < geometry->n_link_inner; i++) {
        size_t from = layer_with_bin(geometry, geometry->link_inner[i]);
        size_t to = layer_with_bin(geometry, geometry->link_outer[i]);
        const struct layer_outline *outer = &trial->outlines[to];
        double tau = 0;
        for (int end = 0; end < 2; end++) {
            double along = end ? outer->last : outer->first;
            tau = fmax(tau,
                       1.1 * (fabs(outer->z + along * outer->along_z) + max_z0) / (outer->r + along * outer->along_r));
        }
        trial->max_tau = fmax(trial->max_tau, tau);
        if (from != to && geometry->layers[from]->type == GBTS__LAYER__TYPE__END_CAP &&
            geometry->layers[to]->type == GBTS__LAYER__TYPE__END_CAP)
            trial->min_dr = fmin(trial->min_dr, fmax(fabs(outer->z - trial->outlines[from].z) / tau, 0.05));
    }
}

void outlines_make(struct trial *trial)
{
    const Gbts__Geometry *geometry = trial->geometry;
    struct box *boxes = zeroed(geometry->modules->n_id, sizeof *boxes);
    trial->outlines = zeroed(geometry->n_layers, sizeof *trial->outlines);
    for (size_t i = 0; i < geometry->modules->n_id; i++)
        boxes[i] = box_of(trial, i, 1, 0);
    for (size_t i = 0; i < geometry->n_layers; i++)
        trial->outlines[i] = outline_layer(trial, (int32_t)i, boxes);
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        if (!layer_of(trial, i))
            continue;
        cast_shadows(trial, i, &trial->outlines[geometry->modules->layer[i]]);
        add_girth(trial, i, boxes[i], &trial->outlines[geometry->modules->layer[i]]);
    }
    struct range across = {INFINITY, 0}, along = across;
    for (size_t i = 0; i < geometry->n_layers; i++) {
        include(&across, trial->outlines[i].pitch_across);
        include(&along, trial->outlines[i].pitch_along);
    }
    trial->has_mixed_pitches = fmax(across.max / across.min, along.max / along.min) > 2.5;
    trial->strongest_field = strongest_field(trial);
    find_reach(trial);
    free(boxes);
}

void outlines_free(struct trial *trial)
{
    for (size_t i = 0; i < trial->geometry->n_layers; i++)
        free(trial->outlines[i].shadows);
    free(trial->outlines);
}
