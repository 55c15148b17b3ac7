#include "cpu_vector.cl"

// e^x for x up to 0, within 2e-7 of the value, and 0 where that is no normal float. Adding 1.5 *
// 2^23 leaves the nearest power of two in a float's low bits.
INLINE vector_t exp_of_negative(vector_t x)
{
    const vector_t shifted = fma(x, M_LOG2E_F, 12582912.0f), power = shifted - 12582912.0f;
    const vector_t r = fma(power, -1.42860677e-6f, fma(power, -0.693145752f, x));
    vector_t series = ((1.37805939e-3f * r + 8.37312452e-3f) * r + 4.16695364e-2f) * r;
    series = (((series + 0.166664720f) * r + 0.499999851f) * r + 1.0f) * r + 1.0f;
    const vector_t scale = PASTE(as_float, LANES)((PASTE(as_uint, LANES)(shifted) + 127) << 23);
    return x < -87.0f ? (vector_t)0 : series * scale;
}
