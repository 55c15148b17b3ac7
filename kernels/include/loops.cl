// Loops and functions for kernels that keep arrays in registers.

// Conditions mix the layer's constants with variables on purpose, and unrolling is only a hint.
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Wpass-failed"

// An array stays in registers only where every loop over it is unrolled. Other loops are kept
// rolled, because code size sets the build time, and that sets how much a tuner can try.
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define ROLLED(i, count) _Pragma("unroll 1") for (int i = 0; i < (count); i++)
#define INLINE static inline __attribute__((always_inline))
