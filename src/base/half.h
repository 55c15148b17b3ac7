// IEEE half precision, without branches, so that loops over it vectorise.
#pragma once

#include <math.h>
#include <stdint.h>

typedef union {
    float real;
    uint32_t bits;
} Single;

enum {
    EXPONENT_SHIFT = (127 - 15) << 23, // between the biases of a float and a half
    DROPPED_BITS = 13,
    HALF_LEAST_NORMAL = 0x0400,
    HALF_INFINITY = 0x7c00,
    HALF_NAN = 0x7e00,
    HALF_SIGN = 0x8000,
};

static inline float half_to_float(uint16_t half)
{
    int32_t magnitude = half & ~HALF_SIGN;
    Single subnormal = {(float)magnitude * 0x1p-24f};
    uint32_t shift = magnitude >= HALF_INFINITY ? 2 * EXPONENT_SHIFT : EXPONENT_SHIFT;
    uint32_t bits = ((uint32_t)magnitude << DROPPED_BITS) + shift;
    bits = magnitude < HALF_LEAST_NORMAL ? subnormal.bits : bits;
    return (Single){.bits = bits | (uint32_t)(half & HALF_SIGN) << 16}.real;
}

static inline uint16_t half_from_float(float value)
{
    Single magnitude = {fabsf(value)}, one_half = {0.5f};
    uint32_t to_even = 0xfff + (magnitude.bits >> DROPPED_BITS & 1);
    uint32_t half = (magnitude.bits - EXPONENT_SHIFT + to_even) >> DROPPED_BITS;
    // Beside 0.5 a float's last bit weighs as much as a subnormal half's, so the sum rounds it.
    uint32_t subnormal = (Single){magnitude.real + one_half.real}.bits - one_half.bits;
    half = magnitude.real < 0x1p-14f ? subnormal : half;
    half = magnitude.real >= 0x1p16f ? HALF_INFINITY : half;
    half = isnan(value) ? HALF_NAN : half;
    return (uint16_t)(half | ((Single){value}.bits >> 16 & HALF_SIGN));
}
