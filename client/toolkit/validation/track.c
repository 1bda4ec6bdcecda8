#include "client/toolkit/validation/track.h"

#include "client/toolkit/detector/vector.h"

const char *const track_parameter_names[PARAMETERS] = {"q_over_pt", "phi", "eta", "z0", "d0"};

struct track_parameters track_of_particle(const struct truth_particle *particle, double field, const double beam[2])
{
    const double *momentum = particle->momentum;
    double pt = hypot(momentum[0], momentum[1]), phi = atan2(momentum[1], momentum[0]), tau = momentum[2] / pt;
    double curvature = -particle->charge * MEV_PER_TESLA_MM * field / pt; // to the left
    // Where the beam lies, seen from the vertex along the momentum.
    double x = beam[0] - particle->vertex[0], y = beam[1] - particle->vertex[1];
    double ahead = x * cos(phi) + y * sin(phi), left = y * cos(phi) - x * sin(phi);
    double sine = curvature * ahead, cosine = 1 - curvature * left, turn = atan2(sine, cosine);
    return (struct track_parameters){{
        [Q_OVER_PT] = particle->charge / pt,
        [PHI] = remainder(phi + turn, 2 * M_PI),
        [ETA] = asinh(tau),
        [Z0] = particle->vertex[2] + tau * (curvature == 0 ? ahead : turn / curvature),
        [D0] = (curvature * (ahead * ahead + left * left) - 2 * left) / (1 + hypot(sine, cosine)),
    }};
}

double track_pt(double q_over_pt, double field)
{
    return field != 0 ? 1 / fabs(q_over_pt) : NAN;
}

struct place track_place_from_hits(const struct seed_point *points, size_t count, double field)
{
    struct vector first = VECTOR_OF(points->position), last = first;
    for (size_t i = 1; i < count; i++) {
        struct vector hit = VECTOR_OF(points[i].position);
        first = vector_radius(hit) < vector_radius(first) ? hit : first;
        last = vector_radius(hit) > vector_radius(last) ? hit : last;
    }
    struct vector span = vector_minus(last, first);
    double best_lever = 0, sine = 0; // of half the angle that the track turns between its ends
    for (size_t i = 0; i < count; i++) {
        struct vector before = vector_minus(VECTOR_OF(points[i].position), first), after = vector_minus(span, before);
        double lever = vector_radius(before) * vector_radius(after);
        if (lever > best_lever) {
            best_lever = lever;
            sine = fmin(fabs(vector_cross(before, after).z) / lever, 1);
        }
    }
    double chord = vector_radius(span);
    if (sine == 0 || field == 0)
        return place_of(track_pt(0, field), chord > 0 ? asinh(span.z / chord) : 0);
    double radius = chord / (2 * sine);
    return place_of(MEV_PER_TESLA_MM * fabs(field) * radius, asinh(span.z / (2 * radius * asin(sine))));
}
