// Convolutions and fully connected layers of i8 or u8 for CPUs, with output features in the lanes
// of a vector. Each step multiplies one quad of every pixel, broadcast, by a quad of weights in
// each lane: see int8_product.cl.
//
//   LANES, VECTORS, PIXELS   the register tile: PIXELS pixels by VECTORS vectors of features
//   TILES                    tiles of a work-item, which share their weights
//   FEATURES_FIRST           whether successive work-items share their pixels or their weights
#include "cpu_store.cl"
#include "int8_product.cl"

typedef PASTE(int, LANES) ints_t;

#define TILE_FEATURES (VECTORS * LANES)
// With weights_zp, one more vector sums each pixel's bytes.
#define SUMS (VECTORS + QUANTIZED_WEIGHTS_ZP)

#if LANES == 16 && defined(__AVX512BW__)
#define ADD_PAIRS __builtin_ia32_pmaddwd512
#elif LANES == 8 && defined(__AVX2__)
#define ADD_PAIRS __builtin_ia32_pmaddwd256
#elif LANES == 4 && defined(__SSE2__)
#define ADD_PAIRS __builtin_ia32_pmaddwd128
#endif

// Adds the four products of each lane. PoCL compiles for an older processor than one with VNNI, so
// its instruction is spelt out. pmaddubsw would be quicker than pmaddwd, but it saturates.
INLINE ints_t add_products(ints_t sums, ints_t inputs, ints_t weights)
{
#if HAS_AVX512_VNNI && defined(__AVX512VL__)
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
#elif HAS_AVX_VNNI && defined(__AVX2__) && LANES <= 8
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
#elif defined(ADD_PAIRS)
    typedef short pairs_t __attribute__((vector_size(4 * LANES)));
    typedef ushort unsigned_pairs_t __attribute__((vector_size(4 * LANES)));
    const unsigned_pairs_t x = __builtin_astype(inputs, unsigned_pairs_t);
    const pairs_t w = __builtin_astype(weights, pairs_t);
    sums += __builtin_astype(ADD_PAIRS((pairs_t)(x & 0xff), w << 8 >> 8), ints_t);
    sums += __builtin_astype(ADD_PAIRS((pairs_t)(x >> 8), w >> 8), ints_t);
#else
    UNROLLED (i, 4)
        sums += (inputs >> 8 * i & 0xff) * (weights << (24 - 8 * i) >> 24);
#endif
    return sums;
}

// A vector that straddles two groups is computed for each, which stores its own lanes.
INLINE int slab_start(int slab)
{
    return slab / GROUP_SLABS * GROUP_OUTPUTS / LANES * LANES + slab % GROUP_SLABS * TILE_FEATURES;
}

// As [slab][step][feature]. It also fills the run that taps outside the input read.
__kernel void pack_weights(const __global weights_t *weights, const __global float *scales,
                           __global uint *packed, __global uint *outside)
{
    const int slab = get_global_id(0) / STEPS, step = get_global_id(0) % STEPS;
    ROLLED (i, TILE_FEATURES) {
        const int f = slab_start(slab) + i;
        packed[get_global_id(0) * TILE_FEATURES + i] =
            f < OUTPUT_F ? weights_quad(weights, f, step) : 0;
    }
    if (LEAVES_INPUT && get_global_id(0) < RUN_QUADS)
        outside[step] = (uchar)(int)(QUANTIZED ? scales[QUANT_INPUT_ZERO] : 0) * EACH_BYTE;
}

// A last tile repeats the output's last pixel. Meanwhile the weights at `ahead` are prefetched.
INLINE void accumulate(ints_t tile[PIXELS][SUMS], int first_pixel, int group,
                       const __global uint *source, const __global uint *outside,
                       const __global ints_t *weights, int ahead)
{
    Window windows[PIXELS];
    UNROLLED (p, PIXELS)
        windows[p] = window_of(min(first_pixel + p, ALL_PIXELS - 1), group);
    ints_t flip = (int)FLIP_QUAD;
#ifdef ADD_PAIRS // A constant is applied before the broadcast, which then can't be part of the
                 // load.
    if (FLIP_QUAD)
        __asm__("" : "+v"(flip));
#endif
    ROLLED (run, RUNS) {
        const __global uint *runs[PIXELS];
        UNROLLED (p, PIXELS) {
            int index;
            runs[p] = find_run(windows[p], run, &index) ? source + index : outside;
        }
#pragma unroll 1
        for (size_t i = 0; i < RUN_QUADS; i++, weights += VECTORS) {
            if (PREFETCHES)
                PREFETCH(weights + ahead);
            UNROLLED (p, PIXELS) {
                const ints_t inputs = (ints_t)((int)runs[p][i]) ^ flip;
                UNROLLED (v, SUMS)
                    tile[p][v] = add_products(tile[p][v], inputs,
                                              v < VECTORS ? weights[v] : (ints_t)((int)EACH_BYTE));
            }
        }
    }
}

SEPARATE void convolve_item(int item, const __global uint *restrict source,
                            const __global uint *restrict outside,
                            const __global ints_t *restrict packed,
                            const __global ints_t *restrict weights_sums, EPILOGUE_PARAMETERS)
{
    const int slab = FEATURES_FIRST ? item % SLABS : item / SPANS;
    const int span = FEATURES_FIRST ? item / SLABS : item % SPANS;
    const int first_pixel = share_start(span, SPANS, ALL_TILES) * PIXELS;
    const int tiles = share_start(span + 1, SPANS, ALL_TILES) - first_pixel / PIXELS;
    const int group = slab / GROUP_SLABS, f = slab_start(slab);

    ints_t starts[VECTORS], zeros[VECTORS];
    UNROLLED (v, VECTORS)
        starts[v] = -ZERO_BYTE * weights_sums[f / LANES + v];
    ROLLED (i, QUANTIZED_WEIGHTS_ZP ? TILE_FEATURES : 0)
        ((int *)zeros)[i] = WEIGHTS_ZERO(min(f + i, OUTPUT_F - 1));

    vector_t sums[TILES][PIXELS][VECTORS];
    ROLLED (t, tiles) {
        ints_t tile[PIXELS][SUMS];
        UNROLLED (p, PIXELS)
            UNROLLED (v, SUMS)
                tile[p][v] = v < VECTORS ? starts[v] : 0;
        // The tiles take turns to prefetch for each vector of the next slab.
        accumulate(tile, first_pixel + t * PIXELS, group, source, outside,
                   packed + slab * STEPS * VECTORS, STEPS * VECTORS + t % VECTORS);
        UNROLLED (p, PIXELS)
            UNROLLED (v, VECTORS)
                sums[t][p][v] = PASTE(convert_float, LANES)(
                    QUANTIZED_WEIGHTS_ZP ? tile[p][v] - zeros[v] * tile[p][SUMS - 1] : tile[p][v]);
    }
    ROLLED (v, VECTORS)
        store_pixels(
            (const vector_t *)sums + v, VECTORS, min(tiles * PIXELS, ALL_PIXELS - first_pixel),
            features_within(f + v * LANES, group * GROUP_OUTPUTS, (group + 1) * GROUP_OUTPUTS),
            first_pixel, EPILOGUE_ARGUMENTS);
}

__kernel void convolve(const __global uint *input, const __global uint *staged,
                       const __global uint *outside, const __global ints_t *packed,
                       const __global ints_t *weights_sums, EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), STAGED ? staged : input, outside, packed, weights_sums,
                  EPILOGUE_ARGUMENTS);
}
