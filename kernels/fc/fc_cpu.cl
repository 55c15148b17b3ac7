// A fully connected layer for CPUs, with output features in the lanes of a vector.
//
// At batch 1 it is a matrix-vector product that reads each weight once, from VECTORS streams. A
// larger batch is cut into register tiles, and a work-item passes over up to TILES of them for each
// CHUNK inputs, whose weights stay in the cache meanwhile.
//
//   LANES, VECTORS, ROWS   the register tile: see cpu_tile.cl, whose pixels are rows of the batch
//   CHUNK                  inputs of a pass
//   DISTANCE               how many inputs ahead the weights are prefetched, or 0
#define PIXELS ROWS
#include "cpu_store.cl"
#include "cpu_tile.cl"

#define INPUT_PLANE (INPUT_Y * INPUT_X)
#define DEPTH (INPUT_F * INPUT_PLANE)
#define FLAT_ROWS \
    ((INPUT_LAYOUT == LAYOUT_BF || INPUT_LAYOUT == LAYOUT_BFYX) && INPUT_PITCH_F == INPUT_PLANE)
#define WIDENS (HALVES && FLAT_ROWS)

// Of a row's input i, which counts through f, y and x as the weights do.
INLINE int input_index(uint i)
{
    if (FLAT_ROWS)
        return INPUT_OFFSET + i;
    return INDEX_OF(INPUT, 0, i / INPUT_PLANE, i % INPUT_PLANE / INPUT_X, i % INPUT_X);
}

// Adds `count` inputs from `first`. The tiles take turns to prefetch for each vector.
INLINE void accumulate_inputs(tile_t tile, int t, int b, int first, int count,
                              const __global input_t *input, const __global weights_t *weights,
                              int f)
{
    const __global input_t *rows[ROWS];
    UNROLLED (p, ROWS)
        rows[p] = input + min(b + p, INPUT_B - 1) * INPUT_PITCH_B;
    float widened[ROWS][CHUNK];
    UNROLLED (p, WIDENS ? ROWS : 0)
        widen(widened[p], rows[p] + input_index(first), 1, count);
    int starts[VECTORS];
    UNROLLED (v, VECTORS)
        starts[v] = weights_start(f, v) - weights_start(f, 0);
    weights += weights_start(f, 0) + first * 16;
    ROLLED (i, count) {
        UNROLLED (turn, DISTANCE ? (VECTORS + TILES - 1) / TILES : 0)
            PREFETCH(weights + DISTANCE * 16 +
                     WEIGHTS_INDEX((turn * TILES + t) % VECTORS * LANES, 0, 0, 0));
        ACCUMULATE(tile, WIDENS ? widened[p][i] : LOAD(INPUT, rows[p], input_index(first + i)),
                   LOAD_VECTOR(LANES, WEIGHTS, weights, starts[v]));
        weights += 16;
    }
}

SEPARATE void multiply_item(int item, const __global input_t *restrict input,
                            const __global weights_t *restrict weights, EPILOGUE_PARAMETERS)
{
    const int b = item % SPANS * TILES * ROWS, rows = min(TILES * ROWS, INPUT_B - b);
    const int f = item / SPANS * TILE_FEATURES;

    // Each pass starts from zero, which also keeps the rounding error of a long sum small.
    tile_t sums[TILES];
    ROLLED (pass, (DEPTH + CHUNK - 1) / CHUNK) {
        ROLLED (t, TILES == 1 ? 1 : (rows + ROWS - 1) / ROWS) {
            tile_t tile;
            FOR_TILE (p, v)
                tile[p][v] = 0;
            accumulate_inputs(tile, t, b + t * ROWS, pass * CHUNK, min(CHUNK, DEPTH - pass * CHUNK),
                              input, weights, f);
            FOR_TILE (p, v)
                sums[t][p][v] = pass == 0 ? tile[p][v] : sums[t][p][v] + tile[p][v];
        }
    }

    ROLLED (v, VECTORS)
        store_pixels((const vector_t *)sums + v, VECTORS, rows,
                     features_within(f + v * LANES, 0, OUTPUT_F), b, EPILOGUE_ARGUMENTS);
}

__kernel void multiply(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    multiply_item(get_global_id(0), input, weights, EPILOGUE_ARGUMENTS);
}
