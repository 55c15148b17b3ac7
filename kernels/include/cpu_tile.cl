// The register tile of the CPU kernels: the sums of PIXELS pixels by VECTORS vectors of output
// features. Each step multiplies one input of every pixel, broadcast, by the same weights.
#include "cpu_vector.cl"

typedef vector_t tile_t[PIXELS][VECTORS];

#define TILE_FEATURES (VECTORS * LANES)
#define FOR_TILE(p, v)   \
    UNROLLED (p, PIXELS) \
        UNROLLED (v, VECTORS)

// `input` is an expression in the pixel p, and `weights` one in the vector v.
#define ACCUMULATE(tile, input, weights)          \
    do {                                          \
        vector_t factors[VECTORS];                \
        UNROLLED (v, VECTORS)                     \
            factors[v] = (weights);               \
        UNROLLED (p, PIXELS) {                    \
            const float value = (input);          \
            UNROLLED (v, VECTORS)                 \
                tile[p][v] += value * factors[v]; \
        }                                         \
    } while (0)

// Where the weights of vector v start, in slices of 16 outputs. A vector past the last output
// feature repeats the last one that exists, and is never stored.
INLINE int weights_start(int first_feature, int v)
{
    if (GROUPS == 1 && OUTPUT_F % TILE_FEATURES == 0 && TILE_FEATURES % 16 == 0)
        return first_feature / 16 * WEIGHTS_INDEX(16, 0, 0, 0) + WEIGHTS_INDEX(v * LANES, 0, 0, 0);
    return WEIGHTS_INDEX(min(first_feature + v * LANES, (OUTPUT_F - 1) / LANES * LANES), 0, 0, 0);
}
