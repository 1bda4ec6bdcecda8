// The helix through three of a track's hits, and how far a field map leads the track away from it.
#ifndef GBTS_KERNELS_SEED_HELIX_H
#define GBTS_KERNELS_SEED_HELIX_H

#include "kernels/seed/field.h"

// It starts at `start`, in the direction (along_x, along_y).
struct helix {
    struct hit start;
    float along_x, along_y, curvature, tau;
};

// Where a point lies beside the helix.
struct helix_point {
    float path;             // the arc in the bending plane, from the start
    float offset;           // to the left
    float along_x, along_y; // the helix's direction there
};

// The signed curvature of the circle through three points.
KERNEL_FN float curvature_through(struct hit a, struct hit b, struct hit c)
{
    float ab_x = b.x - a.x, ab_y = b.y - a.y, ac_x = c.x - a.x, ac_y = c.y - a.y;
    float lengths =
        (square(ab_x) + square(ab_y)) * (square(ac_x) + square(ac_y)) * (square(c.x - b.x) + square(c.y - b.y));
    return 2 * (ab_x * ac_y - ab_y * ac_x) / sqrtf(lengths);
}

// asin(x) / x, good to 1e-4 up to x = 0.5.
KERNEL_FN float arc_over_sine(float sine)
{
    float squared = sine * sine;
    return 1 + squared * (1.0F / 6 + squared * (3.0F / 40 + squared * (15.0F / 336)));
}

// Without a field it is a straight line.
KERNEL_FN struct helix helix_through(const struct event *event, const uint32_t *node, uint32_t hit_count)
{
    const struct hit *hits = event->buffers.hits;
    const struct hit first = hits[node[0]], middle = hits[node[hit_count / 2]], last = hits[node[hit_count - 1]];
    float curvature = event->detector.field != 0 ? curvature_through(first, middle, last) : 0;
    float x = last.x - first.x, y = last.y - first.y;
    // The tangent is the chord, turned back by half the arc's angle.
    float chord = length_of(x, y), sine = clamp_float(0.5F * curvature * chord, -1, 1), cosine = sqrtf(1 - sine * sine);
    struct helix helix = {first, (x * cosine + y * sine) / chord, (y * cosine - x * sine) / chord, curvature,
                          (last.z - first.z) / (chord * arc_over_sine(sine))};
    return helix;
}

KERNEL_FN struct helix_point helix_point_near(const struct helix *helix, float point_x, float point_y)
{
    float x = point_x - helix->start.x, y = point_y - helix->start.y, curvature = helix->curvature;
    float ahead = x * helix->along_x + y * helix->along_y, left = y * helix->along_x - x * helix->along_y;
    // The cosine and sine of the angle turned, times the point's distance from the centre in radii.
    float cosine = 1 - curvature * left, sine = curvature * ahead;
    float distance = length_of(cosine, sine), per_distance = 1 / distance;
    cosine *= per_distance;
    sine *= per_distance;
    float per_half_cosine = 1 / sqrtf(0.5F * (1 + cosine));
    struct helix_point nearest = {
        ahead * per_distance * per_half_cosine * arc_over_sine(0.5F * sine * per_half_cosine),
        (2 * left - curvature * (ahead * ahead + left * left)) / (1 + distance),
        helix->along_x * cosine - helix->along_y * sine,
        helix->along_y * cosine + helix->along_x * sine,
    };
    return nearest;
}

// What a map adds to the way of a track, beyond what the field at the origin would do, for each unit of the curvature
// that it would have there.
struct deflection {
    float offset, rise;
};

// Its second derivative by the path.
KERNEL_FN struct deflection deflection_rate(const struct event *event, const struct helix *helix, float path)
{
    float turn = helix->curvature * path, squared = turn * turn;
    // sin(turn) / turn, and (1 - cos(turn)) / turn.
    float ahead = 1 - squared * (1.0F / 6) * (1 - squared * (1.0F / 20));
    float left = 0.5F * turn * (1 - squared * (1.0F / 12) * (1 - squared * (1.0F / 30)));
    float x = event->cuts.beam_x + helix->start.x + path * (ahead * helix->along_x - left * helix->along_y);
    float y = event->cuts.beam_y + helix->start.y + path * (ahead * helix->along_y + left * helix->along_x);
    float cosine = 1 - turn * left, sine = turn * ahead, r = max_float(length_of(x, y), 1e-3F);
    float along_x = helix->along_x * cosine - helix->along_y * sine;
    float along_y = helix->along_y * cosine + helix->along_x * sine;
    const struct field_point field = field_at(&event->detector.field_map, r, helix->start.z + helix->tau * path);
    // Br's part along the track turns it in phi, and its part across the track turns it in eta.
    float per_r = field.br / r;
    struct deflection rate = {field.bz - 1 - helix->tau * per_r * (x * along_x + y * along_y),
                              (1 + helix->tau * helix->tau) * per_r * (x * along_y - y * along_x)};
    return rate;
}

// Integrates that twice from the beam, by Gauss's rule of three points on each half of the way.
KERNEL_FN struct deflection deflection_at(const struct event *event, const struct helix *helix, float beam_path,
                                          float path)
{
    const float gauss_spacing = 0.19364917F; // sqrt(3 / 5) / 4
    struct deflection sum = {0, 0};
    float way = path - beam_path;
    NOT_UNROLLED
    for (int i = 0; i < 6; i++) {
        float share = (i < 3 ? 0.25F : 0.75F) + gauss_spacing * (float)(i % 3 - 1);
        float weight = (i % 3 == 1 ? 8.0F / 36 : 5.0F / 36) * (1 - share) * way * way;
        const struct deflection rate = deflection_rate(event, helix, beam_path + share * way);
        sum.offset += weight * rate.offset;
        sum.rise += weight * rate.rise;
    }
    return sum;
}

// The field that gave the helix its curvature, as a share of that at the origin.
KERNEL_FN float field_of_helix(const struct event *event, const struct helix *helix, const uint32_t *node,
                               uint32_t hit_count)
{
    const struct hit middle = event->buffers.hits[node[hit_count / 2]], last = event->buffers.hits[node[hit_count - 1]];
    float beam_path = helix_point_near(helix, 0, 0).path, to_middle = helix_point_near(helix, middle.x, middle.y).path;
    float to_last = helix_point_near(helix, last.x, last.y).path;
    float at_middle = deflection_at(event, helix, beam_path, to_middle).offset;
    float before = (at_middle - deflection_at(event, helix, beam_path, 0).offset) / to_middle;
    float after = (deflection_at(event, helix, beam_path, to_last).offset - at_middle) / (to_last - to_middle);
    return not_too_weak(1 + 2 * (after - before) / to_last);
}

#endif
