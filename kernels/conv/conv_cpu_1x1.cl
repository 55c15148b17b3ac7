// A 1x1 convolution of planar tensors for CPUs. With pixels in the lanes and the weights broadcast,
// it is a plain matrix product that needs no transposition.
//
// For each CHUNK input features, a work-item copies its pixels into a panel, where they are aligned
// and close together, and multiplies the panel by the weights of TILES register tiles.
//
//   LANES, VECTORS   pixels of a register tile
//   FEATURES         its output features, which take the place of cpu_tile.cl's pixels
#define PIXELS FEATURES
#include "cpu_store.cl"
#include "cpu_tile.cl"

#define COLUMNS (VECTORS * LANES)

INLINE void store_tile(tile_t tile, int b, int f, int x, int count, EPILOGUE_PARAMETERS)
{
    if (count == COLUMNS && f + FEATURES <= OUTPUT_F) {
        FOR_TILE (p, v)
            store_columns(&tile[p][v], LANES, b, f + p, 0, x + v * LANES, EPILOGUE_ARGUMENTS);
        return;
    }
    tile_t sums;
    FOR_TILE (p, v)
        sums[p][v] = tile[p][v];
    ROLLED (p, min(FEATURES, OUTPUT_F - f))
        ROLLED (v, (count + LANES - 1) / LANES)
            store_columns(&sums[p][v], count - v * LANES, b, f + p, 0, x + v * LANES,
                          EPILOGUE_ARGUMENTS);
}

SEPARATE void convolve_item(int item, const __global input_t *restrict input,
                            const __global weights_t *restrict weights, EPILOGUE_PARAMETERS)
{
    const int first_tile = share_start(item % PARTS, PARTS, ALL_TILES);
    const int tiles = share_start(item % PARTS + 1, PARTS, ALL_TILES) - first_tile;
    const int x = item / PARTS % SPANS * COLUMNS, count = min(COLUMNS, OUTPUT_PLANE - x);
    const int b = item / (PARTS * SPANS);

    vector_t panel[CHUNK][VECTORS];
    tile_t sums[TILES];
    ROLLED (pass, (INPUT_F + CHUNK - 1) / CHUNK) {
        const int done = pass * CHUNK, depth = min(CHUNK, INPUT_F - done);
        const bool last = done + depth == INPUT_F;
        ROLLED (i, depth)
            UNROLLED (v, VECTORS)
                panel[i][v] = load_some(input, INDEX_OF(INPUT, b, done + i, 0, x + v * LANES),
                                        count - v * LANES);
        ROLLED (t, tiles) {
            const int f = (first_tile + t) * FEATURES;
            const __global weights_t *rows[FEATURES];
            UNROLLED (p, FEATURES)
                rows[p] = weights + WEIGHTS_INDEX(min(f + p, OUTPUT_F - 1), done, 0, 0);
            float widened[FEATURES][CHUNK];
            UNROLLED (p, HALVES ? FEATURES : 0)
                widen(widened[p], rows[p], 1, depth);
            tile_t tile;
            FOR_TILE (p, v)
                tile[p][v] = pass == 0 ? (vector_t)0 : sums[t][p][v];
            ROLLED (i, depth)
                ACCUMULATE(tile, HALVES ? widened[p][i] : LOAD(WEIGHTS, rows[p], i), panel[i][v]);
            if (last)
                store_tile(tile, b, f, x, count, EPILOGUE_ARGUMENTS);
            else
                FOR_TILE (p, v)
                    sums[t][p][v] = tile[p][v];
        }
    }
}

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), input, weights, EPILOGUE_ARGUMENTS);
}
