// Random numbers that depend on nothing but their seed: SplitMix64.
#ifndef GBTS_CLIENT_TOOLKIT_SIMULATOR_RANDOM_H
#define GBTS_CLIENT_TOOLKIT_SIMULATOR_RANDOM_H

#include <math.h>
#include <stdint.h>

#include "client/toolkit/detector/vector.h"

// C leaves the order of operands and arguments open, so no expression may draw twice.
struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

// One of many unrelated sequences that a seed gives.
static inline struct random random_stream(uint64_t seed, uint64_t stream)
{
    struct random random = {seed};
    random.state = random_bits(&random) ^ stream;
    return (struct random){random_bits(&random)};
}

// Never 0 or 1.
static inline double random_share(struct random *random)
{
    return ((double)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * random_share(random);
}

static inline int random_sign(struct random *random)
{
    return random_bits(random) & 1 ? 1 : -1;
}

// The sum of `order` exponential variables of mean 1.
static inline double random_gamma(struct random *random, int order)
{
    double product = 1;
    for (int i = 0; i < order; i++)
        product *= random_share(random);
    return -log(product);
}

static inline double random_normal(struct random *random)
{
    double radius = sqrt(2 * random_gamma(random, 1));
    return radius * cos(random_between(random, 0, 2 * M_PI));
}

static inline struct vector random_vector(struct random *random, double sigma_xy, double sigma_z)
{
    struct vector vector;
    vector.x = sigma_xy * random_normal(random);
    vector.y = sigma_xy * random_normal(random);
    vector.z = sigma_z * random_normal(random);
    return vector;
}

static inline uint32_t random_poisson(struct random *random, double mean)
{
    uint32_t count = 0;
    while ((mean -= random_gamma(random, 1)) > 0)
        count++;
    return count;
}

#endif
