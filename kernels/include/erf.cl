// quick_erf(x) of a float or a vector: a fitted ratio of polynomials, within 4e-7 of the value.
// PoCL's own erf works lane by lane. Beyond 3.9 the result rounds to 1.

#define DEFINE_ERF(T)                                                              \
    static inline __attribute__((overloadable, always_inline)) T quick_erf(T x)    \
    {                                                                              \
        T s = x * x;                                                               \
        T above = (2.06646564e-06f * s + 2.85063463e-04f) * s + 3.7383968e-03f;    \
        above = ((above * s + 5.26682399e-02f) * s + 0.189668f) * s + 1.12837911f; \
        T below = (3.82700091e-05f * s + 1.15738879e-03f) * s + 1.49143785e-02f;   \
        below = ((below * s + 0.113819443f) * s + 0.50142169f) * s + 1.0f;         \
        return x > 3.9f ? (T)1.0f : x < -3.9f ? (T)-1.0f : x * above / below;      \
    }

DEFINE_ERF(float)
DEFINE_ERF(float2)
DEFINE_ERF(float4)
DEFINE_ERF(float8)
DEFINE_ERF(float16)
