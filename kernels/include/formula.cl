// The functions of a chain's formula, on lanes. CHAIN_EXPR declares a value for each term, and last
// `result`. It reads input N as formula_input(N), which the kernel defines.
#include "erf.cl"
#include "lanes.cl"

#if WIDTH == 1
#define OF_LANES(name) name
#else
#define OF_LANES(name) PASTE(name, WIDTH)
#endif
#define TRUTH(condition) ((condition) ? (lanes_t)1.0f : (lanes_t)0.0f)

static inline lanes_t formula_mod(lanes_t a, lanes_t b)
{
    lanes_t rest = fmod(a, b);
    return ((rest != 0.0f) & ((rest < 0.0f) != (b < 0.0f))) ? rest + b : rest;
}

// A GPU's division may fall just short of a whole number, so the remainder is taken off first.
static inline lanes_t formula_quotient(lanes_t a, lanes_t b)
{
    a = trunc(a), b = trunc(b);
    lanes_t whole = a - fmod(a, b), guess = rint(whole / b);
    return (isfinite(whole) & isfinite(b)) ? guess + rint(fma(-guess, b, whole) / b) : trunc(a / b);
}

// Keeps the upper bits of the fraction, with ties to even.
static inline lanes_t round_off(lanes_t a, uint dropped)
{
    OF_LANES(uint) bits = OF_LANES(as_uint)(a);
    bits = (bits + ((1u << (dropped - 1)) - 1) + (bits >> dropped & 1)) >> dropped << dropped;
    return a != a ? a : OF_LANES(as_float)(bits);
}

static inline lanes_t formula_f16(lanes_t a)
{
    return fabs(a) < 0x1p-14f    ? rint(a * 0x1p24f) * 0x1p-24f
           : fabs(a) >= 65520.0f ? a * INFINITY
                                 : round_off(a, 13);
}

// PoCL 3.1 gets a vector's small lanes wrong when another is huge, so those go one by one.
#define DEFINE_PERIODIC(name)                                                       \
    static inline lanes_t formula_##name(lanes_t a)                                 \
    {                                                                               \
        if (WIDTH == 1 || DEVICE_GPU || !any(fabs(a) > 1e4f))                       \
            return name(a);                                                         \
        float values[WIDTH];                                                        \
        lanes_to_array(a, values);                                                  \
        _Pragma("unroll 1") for (int lane = 0; lane < WIDTH; lane++) values[lane] = \
            name(values[lane]);                                                     \
        return lanes_from_array(values);                                            \
    }
DEFINE_PERIODIC(sin)
DEFINE_PERIODIC(cos)
DEFINE_PERIODIC(tan)

#define formula_number(value) ((lanes_t)(value))
#define formula_add(a, b) (a + b)
#define formula_sub(a, b) (a - b)
#define formula_mul(a, b) (a * b)
#define formula_div(a, b) (a / b)
#define formula_neg(a) (-a)
#define formula_abs fabs
#define formula_sign(a) (a > 0.0f ? (lanes_t)1.0f : a < 0.0f ? (lanes_t)-1.0f : a)
#define formula_min SMALLER
#define formula_max LARGER
#define formula_round rint
#define formula_exact(a) (fabs(a) < 0x1p24f ? a : (lanes_t)NAN)
#define formula_bf16(a) round_off(a, 16)
#define formula_eq(a, b) TRUTH(a == b)
#define formula_lt(a, b) TRUTH(a < b)
#define formula_le(a, b) TRUTH(a <= b)
#define formula_gt(a, b) TRUTH(a > b)
#define formula_ge(a, b) TRUTH(a >= b)
#define formula_isnan(a) TRUTH(a != a)
#define formula_not(a) TRUTH(a == 0.0f)
#define formula_and(a, b) TRUTH((a != 0.0f) & (b != 0.0f))
#define formula_or(a, b) TRUTH((a != 0.0f) | (b != 0.0f))
#define formula_xor(a, b) TRUTH((a != 0.0f) != (b != 0.0f))
#define formula_where(a, b, c) (a != 0.0f ? b : c)
#define formula_erf quick_erf
#define formula_sigmoid SIGMOID
#define formula_softplus(a) (AT_LEAST(a, 0.0f) + log1p(exp(-fabs(a))))
#define formula_fmod fmod
#define formula_floor floor
#define formula_ceil ceil
#define formula_trunc trunc
#define formula_sqrt sqrt
#define formula_pow pow
#define formula_exp exp
#define formula_expm1 expm1
#define formula_log log
#define formula_asin asin
#define formula_acos acos
#define formula_atan atan
#define formula_sinh sinh
#define formula_cosh cosh
#define formula_tanh tanh
#define formula_asinh asinh
#define formula_acosh acosh
#define formula_atanh atanh
