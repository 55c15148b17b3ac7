// Convolution of a few input features, as in a network's first layer, for CPUs.
//
// A work-item copies the input of ROWS rows by TILES register tiles into a patch. There every tap
// of every pixel is at a constant offset, so a step of the sum needs no address arithmetic, which
// would cost as much as the step itself with so few features.
//
//   LANES, VECTORS, PIXELS   the register tile: see cpu_tile.cl
//   TILES, ROWS              tiles along a row, and rows, of a work-item
#include "cpu_patch.cl"
#include "cpu_store.cl"
#include "cpu_tile.cl"

typedef float patch_t[INPUT_F][PATCH_HEIGHT][PATCH_WIDTH];

INLINE void accumulate_window(tile_t tile, patch_t patch, int y, int x,
                              const __global weights_t *weights, int f)
{
    int starts[VECTORS];
    UNROLLED (v, VECTORS)
        starts[v] = weights_start(f, v) - weights_start(f, 0);
    weights += weights_start(f, 0);
    ROLLED (i, INPUT_F) {
        ROLLED (ky, K_Y) {
            const float *row = &patch[i][y + ky * DILATION_Y][x];
            ROLLED (kx, K_X) {
                ACCUMULATE(tile, row[p * STRIDE_X],
                           LOAD_VECTOR(LANES, WEIGHTS, weights, starts[v]));
                row += DILATION_X;
                weights += WEIGHTS_INDEX(0, 0, 0, 1);
            }
        }
    }
}

// One row of the patch's outputs, for the features from f.
INLINE void convolve_row(patch_t patch, int row, const __global weights_t *weights, int b, int f,
                         int y, int x, EPILOGUE_PARAMETERS)
{
    const int columns = min(TILES * PIXELS, OUTPUT_X - x);
    tile_t sums[TILES];
    ROLLED (t, (columns + PIXELS - 1) / PIXELS) {
        tile_t tile;
        FOR_TILE (p, v)
            tile[p][v] = 0;
        accumulate_window(tile, patch, row * STRIDE_Y, t * PIXELS * STRIDE_X, weights, f);
        FOR_TILE (p, v) {
            if (!STORES_WHOLE)
                sums[t][p][v] = tile[p][v];
            else if (t * PIXELS + p < columns &&
                     (OUTPUT_F % TILE_FEATURES == 0 || f + v * LANES < OUTPUT_F))
                STORE_WHOLE(tile[p][v], b, f + v * LANES, y, x + t * PIXELS + p);
        }
    }
    ROLLED (v, STORES_WHOLE ? 0 : VECTORS)
        store_run((const vector_t *)sums + v, VECTORS, columns,
                  features_within(f + v * LANES, 0, OUTPUT_F), b, y, x, EPILOGUE_ARGUMENTS);
}

SEPARATE void convolve_item(int item, const __global input_t *restrict input,
                            const __global weights_t *restrict weights, EPILOGUE_PARAMETERS)
{
    const int x = item % SPANS * TILES * PIXELS;
    const int y = item / SPANS % BANDS * ROWS;
    const int b = item / (SPANS * BANDS);

    patch_t patch __attribute__((aligned(64)));
    ROLLED (i, INPUT_F)
        ROLLED (row, PATCH_HEIGHT)
            load_patch_row(patch[i][row], PATCH_WIDTH, input, b, i, y * STRIDE_Y - PAD_TOP + row,
                           x * STRIDE_X - PAD_LEFT);

    ROLLED (slab, (OUTPUT_F + TILE_FEATURES - 1) / TILE_FEATURES)
        ROLLED (row, min(ROWS, OUTPUT_Y - y))
            convolve_row(patch, row, weights, b, slab * TILE_FEATURES, y + row, x,
                         EPILOGUE_ARGUMENTS);
}

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), input, weights, EPILOGUE_ARGUMENTS);
}
