#include "kernels/host/proof_tracks.h"

#include <stdlib.h>

#include "kernels/cluster/measure.h"
#include "kernels/seed/field.h"

enum {
    VERTICES = 5,
    SECANT_STEPS = 5,
    STEPS_PER_CELL = 4,
    MAX_CLUSTER_LENGTH = 24, // cells
    CROWD_WIDTH = 67,
    CROWD_CELLS = MAX_LANE_CLUSTER_SPAN + 4 * CROWD_WIDTH, // one cluster, which takes a whole block to sum
};

#define VERTEX_SPACING 4.0 // mm
#define MISSED_SHARE 0.08  // of the hits, for bridges
#define BROKEN_SHARE 0.25  // of the long clusters

struct maker {
    struct proof_tracks *made;
    const struct detector *detector;
    unsigned short random[3];
};

struct particle {
    double phi, tau, z0, d0;
    double k; // half the curvature at the origin
};

struct vector {
    double x, y, z;
};

static double draw(struct maker *maker, double low, double high)
{
    return low + (high - low) * erand48(maker->random);
}

// The first that gives nodes, from a random one on. Any, if there is none.
static uint32_t draw_module(struct maker *maker)
{
    const struct detector *detector = maker->detector;
    uint32_t index = (uint32_t)draw(maker, 0, detector->module_count);
    for (uint32_t left = detector->module_count; left > 0; left--, index = (index + 1) % detector->module_count)
        if (detector->modules[index].layer != NONE && !module_is_off(&detector->modules[index]))
            break;
    return index;
}

// By the conservation of angular momentum, a track has turned with the field that its radius encloses. NaN at a radius
// that it never has.
static struct vector place_at(const struct detector *detector, const struct particle *particle, double r)
{
    double chord = sqrt(r * r - particle->d0 * particle->d0), k = particle->k;
    if (detector->field_map.points)
        k *= field_at(&detector->field_map, (float)r, (float)(particle->z0 + particle->tau * chord)).enclosed;
    double phi = particle->phi + asin(k * r + particle->d0 / r), path = k != 0 ? asin(k * chord) / k : chord;
    return (struct vector){r * cos(phi), r * sin(phi), particle->z0 + particle->tau * path};
}

// Along the module's two axes and its normal.
static struct vector on_module(const struct module *module, struct vector place)
{
    const float *u = module->axis_u, *v = module->axis_v;
    double x = place.x - module->centre[0], y = place.y - module->centre[1], z = place.z - module->centre[2];
    return (struct vector){
        x * u[0] + y * u[1] + z * u[2] - module->shift_u, x * v[0] + y * v[1] + z * v[2] - module->shift_v,
        x * (u[1] * v[2] - u[2] * v[1]) + y * (u[2] * v[0] - u[0] * v[2]) + z * (u[0] * v[1] - u[1] * v[0])};
}

// NONE beyond the rim.
static uint32_t channel_at(const struct detector *detector, const struct module *module, int axis, double place)
{
    const struct design *design = &detector->designs[module->design];
    uint32_t low = 0, high = design->channels[axis];
    if (!(place >= design->rim[axis][0] && place < design->rim[axis][1]))
        return NONE;
    while (high - low > 1)
        *(cell_edge(detector->edges, design, axis, (low + high) / 2) <= place ? &low : &high) = (low + high) / 2;
    return low;
}

// Its charge is above the threshold, as far as a code can be.
static void light(struct maker *maker, uint32_t module, uint32_t channel0, uint32_t channel1, uint32_t charge)
{
    const struct readout readout = maker->detector->modules[module].readout;
    double code = fmin(readout.threshold / readout.activation_scale + (double)charge, dense_ones(readout.code_bits));
    if (maker->made->cell_count < PROOF_MAX_CELLS)
        maker->made->cells[maker->made->cell_count++] =
            (struct proof_cell){module, {channel0, channel1}, (uint32_t)code};
}

// `path` is the track's way from one face of the sensor to the other.
static void light_cluster(struct maker *maker, uint32_t index, struct vector middle, struct vector path)
{
    const struct module *module = &maker->detector->modules[index];
    double length = fmax(fabs(path.x) / module->mean_pitch[0], fabs(path.y) / module->mean_pitch[1]);
    uint32_t steps = 1 + (uint32_t)(STEPS_PER_CELL * fmin(length, MAX_CLUSTER_LENGTH));
    bool is_broken = length > 2 && draw(maker, 0, 1) < BROKEN_SHARE;
    uint32_t held0 = NONE, held1 = NONE, charge = 0;
    for (uint32_t step = 0; step <= steps; step++, charge++) {
        double share = (step + 0.5) / steps - 0.5;
        uint32_t channel0 = step < steps ? channel_at(maker->detector, module, 0, middle.x + share * path.x) : NONE;
        uint32_t channel1 = channel_at(maker->detector, module, 1, middle.y + share * path.y);
        if (channel0 == held0 && channel1 == held1)
            continue;
        bool holds_middle = step - charge <= steps / 2 && step > steps / 2;
        if (held0 != NONE && held1 != NONE && !(is_broken && holds_middle))
            light(maker, index, held0, held1, charge);
        held0 = channel0, held1 = channel1, charge = 0;
    }
}

// It spares nearly all modules the search for a crossing.
static bool may_cross(const struct particle *particle, uint32_t azimuth, const struct extent *box)
{
    const double margin = 2; // for an arc over its chord, and for a field map
    double near = particle->z0 + particle->tau * (box->r_min - fabs(particle->d0));
    double far = particle->z0 + particle->tau * margin * box->r_max;
    if ((near < box->z_min && far < box->z_min) || (near > box->z_max && far > box->z_max))
        return false;
    double turn = fabs(particle->k) * box->r_max + fabs(particle->d0) / max_float(box->r_min, 1);
    return fabsf(azimuth_radians(box->phi - azimuth)) <= box->phi_half_width + margin * turn;
}

static void cross(struct maker *maker, const struct particle *particle, uint32_t index)
{
    const struct detector *detector = maker->detector;
    const struct module *module = &detector->modules[index];
    const struct extent *box = &detector->extents[index];
    const double nudge = 0.01; // mm
    double r = (box->r_min + box->r_max) / 2;
    struct vector place, here, path;
    for (int step = 0; step < SECANT_STEPS; step++) {
        here = on_module(module, place = place_at(detector, particle, r));
        const struct vector next = on_module(module, place_at(detector, particle, r + nudge));
        double rise = next.z - here.z, scale = module->thickness / rise;
        path = (struct vector){(next.x - here.x) * scale, (next.y - here.y) * scale, 0};
        r -= here.z * nudge / rise;
    }
    if (!(r > 0 && fabs(here.z) < nudge) || channel_at(detector, module, 0, here.x) == NONE ||
        channel_at(detector, module, 1, here.y) == NONE || draw(maker, 0, 1) < MISSED_SHARE ||
        maker->made->hit_count == PROOF_MAX_HITS)
        return;
    maker->made->hits[maker->made->hit_count++] =
        (struct proof_hit){index, (float)place.x, (float)place.y, (float)place.z};
    light_cluster(maker, index, here, path);
}

// It is aimed at a module, so that a detector of any shape is hit. Of every eight, two are soft and one is displaced.
static struct particle draw_particle(struct maker *maker, uint32_t number)
{
    const struct detector *detector = maker->detector;
    const struct module *module = &detector->modules[draw_module(maker)];
    const struct design *design = &detector->designs[module->design];
    float u = (float)draw(maker, design->rim[0][0], design->rim[0][1]);
    float v = (float)draw(maker, design->rim[1][0], design->rim[1][1]);
    double x = module_coordinate(module, 0, u, v), y = module_coordinate(module, 1, u, v), r = fmax(hypot(x, y), 1);
    double pt = number % 8 < 2 ? draw(maker, 1.2, 1.7) * PROOF_MIN_PT : draw(maker, 1.2, 6) * PROOF_STIFF_PT;
    struct particle particle = {
        .z0 = VERTEX_SPACING * (number % VERTICES - 0.4 * VERTICES),
        .d0 = number % 8 == 2 ? copysign(draw(maker, 0.3, 0.8) * PROOF_MAX_D0, draw(maker, -1, 1)) : 0,
        .k = copysign(CURVATURE_PER_TESLA * detector->field / (2 * pt), draw(maker, -1, 1)),
    };
    particle.phi = atan2(y, x) - asin(fmax(fmin(particle.k * r + particle.d0 / r, 1), -1));
    particle.tau = (module_coordinate(module, 2, u, v) - particle.z0) / r;
    return particle;
}

// In a module with too few channels, the cells repeat.
static void crowd_a_module(struct maker *maker)
{
    uint32_t module = draw_module(maker);
    const uint16_t *channels = maker->detector->modules[module].readout.channels;
    for (uint32_t i = CROWD_CELLS; i-- > 0;)
        light(maker, module, i % CROWD_WIDTH % channels[0], i / CROWD_WIDTH % channels[1], 1 + i % 7);
}

void proof_tracks_make(struct proof_tracks *made, const struct detector *detector, uint32_t track_count)
{
    struct maker maker = {made, detector, {1, 2, 3}};
    made->hit_count = made->cell_count = 0;
    crowd_a_module(&maker);
    struct particle particle = {0};
    for (uint32_t number = 0; number < track_count; number++) {
        // The last of eight runs beside the one before, so that clusters merge and tracks compete for hits.
        if (number % 8 < 7)
            particle = draw_particle(&maker, number);
        else
            particle.phi += draw(&maker, -0.003, 0.003), particle.tau += draw(&maker, -0.003, 0.003);
        uint32_t azimuth = azimuth_of((float)cos(particle.phi), (float)sin(particle.phi));
        for (uint32_t index = 0; index < detector->module_count; index++)
            if (may_cross(&particle, azimuth, &detector->extents[index]))
                cross(&maker, &particle, index);
    }
}
