#include "reference/expected.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { CHUNK_BYTES = 4096, EXPONENTS = DBL_MAX_EXP - DBL_MIN_EXP + DBL_MANT_DIG + 1 };
// The root mean square counts up to this many times the median.
#define MOST_OVER_MEDIAN 8

static bool same_element(const char *a, const char *b, size_t position, size_t width)
{
    return memcmp(a + position * width, b + position * width, width) == 0;
}

// Above 1 for an element that fails. Its bytes differ from those that are expected.
static double error_share(const ElementRule *rule, const ExpectedContent *expected, const char *got,
                          size_t position)
{
    ScalarType type = rule->type.scalar;
    ScalarValue have = scalar_load(type, got, position);
    ScalarValue want = scalar_load(type, expected->want, position);
    size_t width = scalar_bytes(type);
    if (rule->same_bytes ||
        (expected->poison && (same_element(got, expected->poison, position, width) ||
                              same_element(expected->want, expected->poison, position, width))))
        return INFINITY;
    if (have == want || (isnan(have) && isnan(want)))
        return 0;
    double allowed = rule->absolute + rule->relative * fabs((double)want);
    return isfinite(have) && isfinite(want) && allowed > 0 ? fabs((double)(have - want)) / allowed
                                                           : INFINITY;
}

// The usual case, in a loop that vectorises. False leaves the verdict to error_share.
static bool floats_pass(const ElementRule *rule, const char *got, const char *want, size_t bytes,
                        double *worst)
{
    float absolute = (float)rule->absolute, relative = (float)rule->relative;
    uint32_t largest = 0;
    for (size_t at = 0; at < bytes; at += sizeof(float)) {
        float have, wanted;
        memcpy(&have, got + at, sizeof have);
        memcpy(&wanted, want + at, sizeof wanted);
        float share = fabsf(fabsf(have - wanted) / (absolute + relative * fabsf(wanted)));
        uint32_t bits;
        memcpy(&bits, &share, sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    float share;
    memcpy(&share, &largest, sizeof share);
    *worst = share <= 1 ? fmax(*worst, share) : *worst;
    return share <= 1;
}

static bool describe_fault(const ElementRule *rule, const ExpectedContent *expected,
                           const char *got, const char *name, size_t first, size_t faults,
                           Error *error)
{
    ScalarType type = rule->type.scalar;
    size_t width = scalar_bytes(type);
    int digits = width == 8 ? 17 + 3 * !scalar_is_real(type) : scalar_is_real(type) ? 8 : 10;
    SCOPED Text text = {0};
    text_printf(&text, "%zu of %zu values of %s are wrong; the first, at %zu, ", faults,
                expected->bytes / width, name, first);
    if (expected->poison && same_element(got, expected->poison, first, width))
        text_append(&text, "was never written");
    else
        text_printf(&text, "is %.*Lg", digits, scalar_load(type, got, first));
    if (expected->poison && same_element(expected->want, expected->poison, first, width))
        text_append(&text, " but should be left unwritten");
    else
        text_printf(&text, " but should be %.*Lg", digits,
                    scalar_load(type, expected->want, first));
    return error_set(error, ERROR_INPUT, "%s", text.data);
}

bool expected_compare(const ElementRule *rule, const ExpectedContent *expected, const char *got,
                      const char *name, double *worst, Error *error)
{
    size_t width = scalar_bytes(rule->type.scalar), faults = 0, first = 0;
    for (size_t start = 0; start < expected->bytes; start += CHUNK_BYTES) {
        size_t bytes =
            expected->bytes - start < CHUNK_BYTES ? expected->bytes - start : CHUNK_BYTES;
        if (memcmp(got + start, expected->want + start, bytes) == 0 ||
            (rule->type.scalar == SCALAR_FLOAT && !rule->same_bytes &&
             floats_pass(rule, got + start, expected->want + start, bytes, worst)))
            continue;
        for (size_t i = start / width; i < (start + bytes) / width; i++) {
            if (same_element(got, expected->want, i, width) || element_is_padding(rule->type, i))
                continue;
            double share = error_share(rule, expected, got, i);
            first = share > 1 && !faults++ ? i : first;
            *worst = isfinite(share) ? fmax(*worst, share) : *worst;
        }
    }
    return !faults || describe_fault(rule, expected, got, name, first, faults, error);
}

double expected_usual_size(VectorType type, const char *want, size_t bytes)
{
    SCOPED size_t *by_exponent = xcalloc(EXPONENTS, sizeof *by_exponent);
    size_t finite = 0, nonzero = 0, count = bytes / scalar_bytes(type.scalar);
    ScalarValue squares = 0;
    for (size_t i = 0; i < count; i++) {
        double value = (double)scalar_load(type.scalar, want, i);
        if (!isfinite(value) || element_is_padding(type, i))
            continue;
        finite++;
        squares += (ScalarValue)value * value;
        if (value != 0)
            nonzero++, by_exponent[ilogb(value) - DBL_MIN_EXP + DBL_MANT_DIG]++;
    }
    if (!nonzero)
        return 0;
    int median = 0;
    for (size_t below = by_exponent[0]; 2 * below < nonzero;)
        below += by_exponent[++median];
    return fmin((double)sqrtl(squares / (ScalarValue)finite),
                ldexp(MOST_OVER_MEDIAN, median + DBL_MIN_EXP - DBL_MANT_DIG));
}
