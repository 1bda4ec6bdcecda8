// Arithmetic that gives the same bits on every back end: only + - * / and sqrt, which IEEE 754 fixes, with no FMA.
#ifndef GBTS_KERNELS_DEVICE_MATH_H
#define GBTS_KERNELS_DEVICE_MATH_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "kernels/device/common.h"

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "gbts cannot be compiled with fast math: its results would change"
#endif

#define PI_F 3.14159265358979F

// An azimuth is a 32-bit fraction of a turn, so sums and differences wrap at +-pi by themselves.
#define RADIANS_PER_TURN_UNIT (PI_F / 2147483648.0F)
#define TURN_UNITS_PER_RADIAN (2147483648.0F / PI_F)
#define QUARTER_TURN 0x40000000U
#define HALF_TURN 0x80000000U

COMMON_FN float min_float(float a, float b)
{
    return a < b ? a : b;
}

COMMON_FN float max_float(float a, float b)
{
    return a > b ? a : b;
}

// NaN becomes the lower bound, so the result can always be turned into an integer.
COMMON_FN float clamp_float(float value, float low, float high)
{
    return min_float(max_float(value, low), high);
}

COMMON_FN float square(float value)
{
    return value * value;
}

COMMON_FN float length_of(float x, float y)
{
    return sqrtf(x * x + y * y);
}

COMMON_FN uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

COMMON_FN float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// An unsigned integer that orders as the float does.
COMMON_FN uint32_t float_order(float value)
{
    uint32_t bits = float_bits(value);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

COMMON_FN float float_from_order(uint32_t order)
{
    return float_from_bits(order >> 31 ? order & ~(1U << 31) : ~order);
}

// In [-pi, pi]. Also the wrapped difference of two azimuths.
COMMON_FN float azimuth_radians(uint32_t azimuth)
{
    return (float)(int32_t)azimuth * RADIANS_PER_TURN_UNIT;
}

// rad. Under a quarter turn, so that a window never meets itself.
#define MAX_AZIMUTH_WIDTH 1.5F

// For an angle of less than half a turn either way.
COMMON_FN uint32_t azimuth_from_radians(float radians)
{
    return (uint32_t)(int32_t)(radians * TURN_UNITS_PER_RADIAN);
}

// atan2(y, x), good to 1e-7 rad.
COMMON_FN uint32_t azimuth_of(float x, float y)
{
    float small = min_float(fabsf(x), fabsf(y)), large = max_float(fabsf(x), fabsf(y));
    if (!(large > 0))
        return 0;
    // Measuring from the nearer of 0 and 45 degrees keeps |t| under tan(pi / 8), where Taylor's series is short.
    bool from_diagonal = small > 0.41421356F * large;
    float t = (from_diagonal ? small - large : small) / (from_diagonal ? small + large : large);
    float t2 = t * t;
    float tail = 1.0F / 9 + t2 * (-1.0F / 11 + t2 * (1.0F / 13 + t2 * (-1.0F / 15)));
    float radians = t + t * t2 * (-1.0F / 3 + t2 * (1.0F / 5 + t2 * (-1.0F / 7 + t2 * tail)));

    uint32_t azimuth = azimuth_from_radians(radians) + (from_diagonal ? QUARTER_TURN / 2 : 0);
    if (fabsf(y) > fabsf(x))
        azimuth = QUARTER_TURN - azimuth;
    if (x < 0)
        azimuth = HALF_TURN - azimuth;
    return y < 0 ? 0U - azimuth : azimuth;
}

// For a positive, normal and finite value.
COMMON_FN float natural_log(float value)
{
    // value = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2), and ln m = 2 atanh((m-1)/(m+1)).
    const uint32_t sqrt_half_bits = 0x3f3504f3U;
    int32_t exponent = (int32_t)(float_bits(value) - sqrt_half_bits) >> 23;
    float mantissa = float_from_bits(float_bits(value) - ((uint32_t)exponent << 23));
    float t = (mantissa - 1) / (mantissa + 1), t2 = t * t;
    return (float)exponent * 0.69314718F + t * (2 + t2 * (2.0F / 3 + t2 * (2.0F / 5 + t2 * (2.0F / 7))));
}

// asinh(tau), good to 1e-6.
COMMON_FN float eta_of(float tau)
{
    float size = min_float(fabsf(tau), 1e6F);
    float eta = natural_log(size + sqrtf(size * size + 1));
    return tau < 0 ? -eta : eta;
}

#endif
