// A field map, by sums of many small steps.
#include "client/toolkit/detector/field.h"
#include "tests/unit/engine/reference/reference.h"

// The mean of Bz over the disk of that radius, as a share of the field at the origin. Simpson's rule is exact from one
// line of the grid to the next.
static double enclosed_at_line(const Gbts__Geometry *geometry, double line, double z)
{
    double step = geometry->field_map->r_step, sum = 0;
    for (int i = 0; i <= 2 * (int)line; i++) {
        double weight = i == 2 * (int)line ? 1 : i % 2 ? 4 : 2;
        sum += weight / 6 * i * field_of_geometry(geometry, (struct vector){i * step / 2, 0, z}).z;
    }
    return (line > 0 ? sum / (line * line) : field_of_geometry(geometry, (struct vector){0, 0, z}).z) / geometry->field;
}

double enclosed_field(const Gbts__Geometry *geometry, double r, double z)
{
    if (!geometry->field_map)
        return 1;
    double place = r / geometry->field_map->r_step, line = floor(place);
    return (line + 1 - place) * enclosed_at_line(geometry, line, z) +
           (place - line) * enclosed_at_line(geometry, line + 1, z);
}

double strongest_field(const struct trial *trial)
{
    const Gbts__Geometry *geometry = trial->geometry;
    const Gbts__FieldMap *map = geometry->field_map;
    if (!map)
        return 1;
    struct range r = {0, 0}, z = {0, 0};
    for (size_t i = 0; i < geometry->modules->n_id; i++) {
        const struct box box = box_of(trial, i, 1, 0);
        if (!layer_of(trial, i))
            continue;
        include(&r, box.r.max);
        include(&z, box.z.min);
        include(&z, box.z.max);
    }
    double most = 1;
    for (int row = (int)floor((z.min - map->z_min) / map->z_step); row <= ceil((z.max - map->z_min) / map->z_step);
         row++)
        for (int line = 0; line <= ceil(r.max / map->r_step); line++)
            most = fmax(most, fabs(enclosed_at_line(geometry, line, map->z_min + (double)row * map->z_step)));
    return most;
}

struct deflection deflection_of(const struct trial *trial, const struct fitted *helix, double path)
{
    enum {
        STEPS = 400
    };
    struct deflection sum = {0, 0};
    if (!trial->geometry->field_map)
        return sum;
    const double *of = helix->value, tau = sinh(of[ETA]), step = path / STEPS;
    for (int i = 0; i < STEPS; i++) {
        double s = (i + 0.5) * step, half_turn = of[CURVATURE] * s / 2, phi = of[PHI] + 2 * half_turn;
        double chord = half_turn != 0 ? s * sin(half_turn) / half_turn : s;
        const struct vector at = {trial->options.beam_x - of[D0] * sin(of[PHI]) + chord * cos(of[PHI] + half_turn),
                                  trial->options.beam_y + of[D0] * cos(of[PHI]) + chord * sin(of[PHI] + half_turn),
                                  of[Z0] + tau * s};
        // The change of the momentum for each mm, over pT and the curvature at the origin.
        const struct vector ahead = {cos(phi), sin(phi), 0}, left = {-sin(phi), cos(phi), 0};
        const struct vector push =
            vector_scale(vector_cross(field_of_geometry(trial->geometry, at), (struct vector){ahead.x, ahead.y, tau}),
                         1.0 / trial->geometry->field);
        sum.across += (vector_dot(push, left) - 1) * (path - s) * step;
        sum.along += (push.z - tau * vector_dot(push, ahead)) * (path - s) * step;
    }
    return sum;
}
