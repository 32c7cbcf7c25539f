/* Arm's arithmetic on one lane, in plain C. corrections.py says which intrinsics are made of it.
 *
 * Every floating-point lane is carried as a double, which holds it exactly. A double has more than
 * twice the digits of a float or a half, so rounding its sum, product, quotient or root again to
 * one of those gives the same as rounding once. */
#ifndef NEONBOOK_EXACT_H
#define NEONBOOK_EXACT_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define EXACT static inline __attribute__((always_inline, unused))
#define EXACT_RARE static __attribute__((noinline, unused))

/* ---- Integers ---- */

typedef __int128 exact_wide;

#define EXACT_CLAMP(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

/* The low byte of `count`, signed, shifts left; a negative one shifts right. Bits that leave the
 * 64 are kept as far as saturation needs them. */
EXACT exact_wide exact_shift(exact_wide x, int8_t count, int round) {
    if (count >= 64) return (exact_wide)((x > 0) - (x < 0)) * ((exact_wide)1 << 64);
    if (count >= 0) return x * ((exact_wide)1 << count);
    int right = count < -66 ? 66 : -count;
    return (x + ((exact_wide)round << (right - 1))) >> right;
}

#define EXACT_DOT4(b, c) ((b)[0] * (c)[0] + (b)[1] * (c)[1] + (b)[2] * (c)[2] + (b)[3] * (c)[3])

/* ---- Floating point: to and from doubles ---- */

EXACT uint64_t exact_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, 8);
    return bits;
}

EXACT double exact_from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, 8);
    return x;
}

EXACT double exact_power_of_two(int n) { return exact_from_bits((uint64_t)(1023 + n) << 52); }

/* Unlike a cast, these two keep a signalling NaN signalling, as vmaxnm needs. */
EXACT double exact_from_f32(float x) {
    uint32_t bits;
    memcpy(&bits, &x, 4);
    return x == x ? x : exact_from_bits(0x7FFull << 52 | (uint64_t)(bits & 0x7FFFFF) << 29);
}

EXACT double exact_from_f16(uint16_t bits) {
    uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    uint64_t magnitude = exponent == 0    ? exact_bits((int)fraction * 0x1p-24)
                         : exponent == 31 ? 0x7FFull << 52 | fraction << 42
                                          : (exponent + 1008) << 52 | fraction << 42;
    return exact_from_bits((uint64_t)(bits >> 15) << 63 | magnitude);
}

EXACT uint16_t exact_to_f16(double x) {
    uint16_t sign = exact_bits(x) >> 48 & 0x8000;
    double magnitude = fabs(x);
    if (!(magnitude < 65520)) return sign | (x == x ? 0x7C00 : 0x7E00);
    int exponent = magnitude < 0x1p-14 ? -14 : (int)(exact_bits(magnitude) >> 52) - 1023;
    /* In this sum a double's last place is the half's last place, so the adder does the rounding. */
    uint16_t units = (uint16_t)exact_bits(magnitude + exact_power_of_two(exponent + 42));
    return sign | (((exponent + 14) << 10) + units);
}

/* ---- Floating point: operations. `bits` is the width of the lane. ---- */

/* A product of halves is exact in a double, and its sum is exact wherever it is near a tie. */
EXACT double exact_fma(double a, double b, double c, int bits) {
    return bits == 16 ? a + b * c : bits == 32 ? fmaf(b, c, a) : fma(b, c, a);
}

/* A NaN wins, and +0 is greater than -0. */
EXACT double exact_max(double a, double b) {
    if (a != a || b != b) return NAN;
    return a == b ? exact_from_bits(exact_bits(a) & exact_bits(b)) : a > b ? a : b;
}

EXACT double exact_min(double a, double b) { return -exact_max(-a, -b); }

EXACT int exact_is_quiet_nan(double x) { return x != x && exact_bits(x) >> 51 & 1; }

EXACT double exact_max_number(double a, double b) {
    return exact_max(exact_is_quiet_nan(a) ? b : a, exact_is_quiet_nan(b) ? a : b);
}

EXACT double exact_min_number(double a, double b) { return -exact_max_number(-a, -b); }

/* nearbyint, without a call into the C library. */
EXACT double exact_round_to_even(double x) {
    return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x;
}

/* Truncate and saturate; a NaN gives 0. */
#define EXACT_TO_INTEGER(x, type, low, high) \
    ((x) != (x) ? 0 : (x) <= (double)(low) ? (low) : (x) >= (double)(high) ? (high) : (type)(x))

/* (start - a * b) * scale, rounded once. Infinity times zero counts as zero. */
EXACT double exact_newton_step(double start, double scale, double a, double b, int bits) {
    if ((isinf(a) && b == 0) || (isinf(b) && a == 0)) return start * scale;
    /* Scaling the larger factor first is exact, and keeps the product from overflowing early. */
    if (fabs(a) < fabs(b)) return exact_fma(start * scale, -a, b * scale, bits);
    return exact_fma(start * scale, -a * scale, b, bits);
}

/* Both estimates read a table of 9-bit entries, which the architecture defines by integer rules. */
EXACT_RARE double exact_reciprocal_estimate(double x) {
    if (x == 0 || !isfinite(x)) return 1 / x;
    int exponent;
    int index = (int)(frexp(fabs(x), &exponent) * 512);
    int entry = ((1 << 19) / (2 * index + 1) + 1) / 2;
    return copysign(ldexp(entry, -8 - exponent), x);
}

EXACT_RARE double exact_root_estimate(double x) {
    if (!(x > 0) || isinf(x)) return 1 / sqrt(x);
    int exponent;
    int index = (int)(frexp(x, &exponent) * 256);
    int odd = exponent & 1;
    int middle = (2 * index + 1) * (odd ? 1 : 2);
    int root = 512;
    while (middle * (root + 1) * (root + 1) < 1 << 28) root++;
    return ldexp((root + 1) / 2, -8 - (exponent + odd) / 2);
}

#endif
