// Direct convolution for CPUs, with output features in the lanes of a vector.
//
// A work-item computes TILES register tiles, of consecutive pixels that run on through rows and
// images, so no row is too short for a tile. It passes over them once for each CHUNK input
// features, whose weights stay in the cache meanwhile, and prefetches the next chunk's.
//
//   LANES, VECTORS, PIXELS   the register tile: see cpu_tile.cl
//   TILES                    tiles of a work-item
//   CHUNK                    input features of a pass
//   FEATURES_FIRST           whether successive work-items share their pixels or their weights
#include "cpu_store.cl"
#include "cpu_tile.cl"
#include "cpu_window.cl"

#define GROUP_INPUTS (INPUT_F / GROUPS)
#define BLOCKED (INPUT_LAYOUT == LAYOUT_B_FS_YX_FSV16)
#define NEXT_ITEM_FEATURES (FEATURES_FIRST || SPANS == 1 ? TILE_FEATURES : 0)
#define FEATURE_STEP (BLOCKED ? 1 : INPUT_PITCH_F)

// How many of the features in [feature, end) are FEATURE_STEP apart; a constant wherever it can be.
INLINE int run_from(int feature, int end)
{
    const int usual = GROUP_INPUTS < 16 ? GROUP_INPUTS : 16;
    if (!BLOCKED)
        return end - feature;
    if (GROUP_INPUTS % usual == 0 && 16 % usual == 0 && INPUT_BEFORE_F % usual == 0)
        return usual;
    return min(end - feature, 16 - (feature + INPUT_BEFORE_F) % 16);
}

// Adds one tap of `count` input features. `weights` belongs to the first of them, the weights of
// vector v lie starts[v] further on, and those `ahead` are prefetched.
INLINE void accumulate_tap(tile_t tile, const __global input_t *const *sources,
                           const __global weights_t *weights, const int *starts, int ahead,
                           int first, int count)
{
    const int end = first + count;
#pragma unroll 1
    for (int feature = first, run; feature < end; feature += run) {
        run = run_from(feature, end);
        const size_t offset = FEATURE_OFFSET(INPUT, feature);
        float widened[PIXELS][BLOCKED ? 16 : CHUNK];
        UNROLLED (p, HALVES ? PIXELS : 0)
            widen(widened[p], sources[p] + offset, FEATURE_STEP, run);
#pragma unroll 2
        for (size_t i = 0; i < run; i++) {
            PREFETCH(weights + ahead);
            ACCUMULATE(tile,
                       HALVES ? widened[p][i]
                              : LOAD(INPUT, sources[p] + offset + i * FEATURE_STEP, 0),
                       LOAD_VECTOR(LANES, WEIGHTS, weights, starts[v]));
            weights += WEIGHTS_INDEX(0, 1, 0, 0);
        }
    }
}

// Adds every tap of those features. A last tile repeats the output's last pixel.
INLINE void accumulate_window(tile_t tile, int first_pixel, const __global input_t *input,
                              const __global input_t *zeros, const __global weights_t *weights,
                              const int *starts, int ahead, int first, int count)
{
    window_t windows[PIXELS];
    UNROLLED (p, PIXELS)
        windows[p] = window_of(min(first_pixel + p, ALL_PIXELS - 1));
    ROLLED (tap, K_Y * K_X) {
        const __global input_t *sources[PIXELS];
        UNROLLED (p, PIXELS)
            sources[p] = tap_source(input, zeros, windows[p], tap / K_X * DILATION_Y,
                                    tap % K_X * DILATION_X);
        accumulate_tap(tile, sources, weights + WEIGHTS_INDEX(0, 0, 0, tap), starts, ahead, first,
                       count);
    }
}

INLINE void store_tile(tile_t tile, int first_pixel, int f, int end, EPILOGUE_PARAMETERS)
{
    UNROLLED (p, PIXELS) {
        const uint pixel = first_pixel + p;
        const uint b = image_of(pixel), at = pixel - b * OUTPUT_PLANE;
        const int y = OUTPUT_ROWS_ADJOIN ? 0 : at / OUTPUT_X, x = at - y * OUTPUT_X;
        UNROLLED (v, VECTORS)
            if ((ALL_PIXELS % PIXELS == 0 || pixel < ALL_PIXELS) &&
                (GROUP_OUTPUTS % TILE_FEATURES == 0 || f + v * LANES < end))
                STORE_WHOLE(tile[p][v], (int)b, f + v * LANES, y, x);
    }
}

SEPARATE void convolve_item(int item, const __global input_t *restrict input,
                            const __global weights_t *restrict weights,
                            const __global input_t *restrict zeros, EPILOGUE_PARAMETERS)
{
    const int slab = FEATURES_FIRST ? item % SLABS : item / SPANS;
    const int span = FEATURES_FIRST ? item / SLABS : item % SPANS;
    const int first_pixel = share_start(span, SPANS, ALL_TILES) * PIXELS;
    const int tiles = share_start(span + 1, SPANS, ALL_TILES) - first_pixel / PIXELS;

    // A vector that straddles two groups is computed for each, which stores its own lanes.
    const int group = GROUPS == 1 ? 0 : slab / GROUP_SLABS;
    const int group_first = group * GROUP_OUTPUTS, group_end = group_first + GROUP_OUTPUTS;
    const int f = group_first / LANES * LANES + slab % GROUP_SLABS * TILE_FEATURES;
    int starts[VECTORS];
    UNROLLED (v, VECTORS)
        starts[v] = weights_start(f, v) - weights_start(f, 0);
    weights += weights_start(f, 0);

    tile_t sums[TILES];
    ROLLED (pass, (GROUP_INPUTS + CHUNK - 1) / CHUNK) {
        const int done = pass * CHUNK, count = min(CHUNK, GROUP_INPUTS - done);
        const bool last = done + count == GROUP_INPUTS;
        const int next =
            last ? WEIGHTS_INDEX(NEXT_ITEM_FEATURES, -done, 0, 0) : WEIGHTS_INDEX(0, CHUNK, 0, 0);
        ROLLED (t, tiles) {
            // The tiles take turns to prefetch for each vector.
            const int ahead = next + WEIGHTS_INDEX(t % VECTORS * LANES, 0, 0, 0);
            tile_t tile;
            FOR_TILE (p, v)
                tile[p][v] = pass == 0 ? (vector_t)0 : sums[t][p][v];
            accumulate_window(tile, first_pixel + t * PIXELS, input, zeros,
                              weights + WEIGHTS_INDEX(0, done, 0, 0), starts, ahead,
                              group * GROUP_INPUTS + done, count);
            if (STORES_WHOLE && last)
                store_tile(tile, first_pixel + t * PIXELS, f, group_end, EPILOGUE_ARGUMENTS);
            else
                FOR_TILE (p, v)
                    sums[t][p][v] = tile[p][v];
        }
    }

    ROLLED (v, STORES_WHOLE ? 0 : VECTORS)
        store_pixels((const vector_t *)sums + v, VECTORS,
                     min(tiles * PIXELS, ALL_PIXELS - first_pixel),
                     features_within(f + v * LANES, group_first, group_end), first_pixel,
                     EPILOGUE_ARGUMENTS);
}

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       const __global input_t *zeros, EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), input, weights, zeros, EPILOGUE_ARGUMENTS);
}
