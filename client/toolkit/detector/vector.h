// Vectors in space, and how tracks bend in it.
#ifndef GBTS_CLIENT_TOOLKIT_DETECTOR_VECTOR_H
#define GBTS_CLIENT_TOOLKIT_DETECTOR_VECTOR_H

#include <math.h>

// A unit charge in a field B circles with a radius of pT / (this * B).
#define MEV_PER_TESLA_MM 0.299792458

struct vector {
    double x, y, z;
};

// From three floats or doubles.
#define VECTOR_OF(values) ((struct vector){(values)[0], (values)[1], (values)[2]})

static inline void vector_store(struct vector a, double values[3])
{
    values[0] = a.x;
    values[1] = a.y;
    values[2] = a.z;
}

// a + factor * b
static inline struct vector vector_step(struct vector a, double factor, struct vector b)
{
    return (struct vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

static inline struct vector vector_minus(struct vector a, struct vector b)
{
    return vector_step(a, -1, b);
}

static inline struct vector vector_scale(struct vector a, double factor)
{
    return (struct vector){factor * a.x, factor * a.y, factor * a.z};
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

// The distance from the z axis.
static inline double vector_radius(struct vector a)
{
    return sqrt(a.x * a.x + a.y * a.y);
}

#endif
