// A matrix product for CPUs, with columns in the lanes and the left operand broadcast.
//
// A work-item has one panel of columns and a span of up to TILES register tiles. It passes over
// them for each CHUNK of the depth, whose part of the panel stays in the cache meanwhile. Weights
// are read where they lie, and a second input is first copied into that order.
//
//   LANES, VECTORS, ROWS   the register tile: see cpu_tile.cl, whose pixels are the rows
//   CHUNK                  depth of a pass
//   PARTS                  the least number of spans, so that every core has work
//   AHEAD                  whether a pass prefetches the weights of the next
#define PIXELS ROWS
#include "matmul.cl"

#include "cpu_matrix.cl"

#define PASSES ((PRODUCT_DEPTH + CHUNK - 1) / CHUNK)

// A vector past the last column repeats the last one that exists, and is never stored.
INLINE int vector_start(int column, int v)
{
    if (PRODUCT_COLUMNS % TILE_FEATURES == 0 && TILE_FEATURES % 16 == 0)
        return column * PRODUCT_DEPTH + WEIGHTS_INDEX(v * LANES, 0, 0, 0);
    return WEIGHTS_INDEX(min(column + v * LANES, (PRODUCT_COLUMNS - 1) / LANES * LANES), 0, 0, 0);
}

// The tiles of a pass share the prefetching: each takes a segment of a vector's weights, or
// several.
#define SEGMENTS (TILES < VECTORS ? 1 : TILES / VECTORS)
#define TURNS (AHEAD ? (VECTORS + TILES - 1) / TILES : 0)
#define SEGMENT_STEP ((16 * (int)sizeof(weights_t) + SEGMENTS - 1) / SEGMENTS)

INLINE void accumulate_weights(tile_t tile, int t, const __global input_t *left,
                               float widened[ROWS][CHUNK], const __global weights_t *weights,
                               int column, int done, int depth)
{
    const bool last = done + depth == PRODUCT_DEPTH;
    const __global char *ahead[VECTORS];
    UNROLLED (turn, TURNS)
        ahead[turn] = (const __global char *)(weights + (last ? 0 : (done + depth) * 16) +
                                              vector_start(column + (last ? TILE_FEATURES : 0),
                                                           (turn * TILES + t) % VECTORS)) +
                      t / VECTORS % SEGMENTS * SEGMENT_STEP * depth;
    int starts[VECTORS];
    UNROLLED (v, VECTORS)
        starts[v] = vector_start(column, v) - vector_start(column, 0);
    weights += vector_start(column, 0) + done * 16;
    _Pragma("unroll 2") for (int i = 0; i < depth; i++, weights += 16, left += INPUT_PITCH_X)
    {
        UNROLLED (turn, TURNS) {
            PREFETCH(ahead[turn]);
            ahead[turn] += SEGMENT_STEP;
        }
        ACCUMULATE(tile, HALVES ? widened[p][i] : LOAD(INPUT, left + p * INPUT_PITCH_Y, 0),
                   LOAD_VECTOR(LANES, WEIGHTS, weights + starts[v], 0));
    }
}

INLINE void store_vector(vector_t sums, int b, int f, int row, int column, MATMUL_PARAMETERS)
{
    const int count = PRODUCT_COLUMNS % LANES == 0 ? LANES : PRODUCT_COLUMNS - column;
    if (BIAS)
        sums += load_lanes(TYPE_F32, bias, column, 1, count);
    if (HAS_RESIDUAL)
        sums += load_lanes(OUTPUT_TYPE, RESIDUAL_BUFFER, RESIDUAL_INDEX(b, f, row, column),
                           RESIDUAL_PITCH_X, count);
    store_lanes(output, INDEX_OF(OUTPUT, b, f, row, column), count, sums);
}

SEPARATE void multiply_item(int item, MATMUL_PARAMETERS)
{
    const int column = item % PANELS * TILE_FEATURES, span = item / PANELS % SPANS;
    const int f = item / (PANELS * SPANS) % OUTPUT_F, b = item / (PANELS * SPANS * OUTPUT_F);
    const int first_tile = share_start(span, SPANS, ALL_TILES);
    const int tiles = share_start(span + 1, SPANS, ALL_TILES) - first_tile;

    vector_t panel[MATMUL_OUT ? 1 : CHUNK][VECTORS];
    tile_t sums[PASSES == 1 ? 1 : TILES];
    ROLLED (pass, PASSES) {
        const int done = pass * CHUNK;
        const int depth = PRODUCT_DEPTH % CHUNK == 0 ? CHUNK : min(CHUNK, PRODUCT_DEPTH - done);
#if !MATMUL_OUT
        ROLLED (v, VECTORS)
            load_panel(&panel[0][v], INPUT2_TYPE, input2,
                       RIGHT_INDEX(b, f, done, column + v * LANES), INPUT2_PITCH_X,
                       PRODUCT_COLUMNS - column - v * LANES, INPUT2_PITCH_Y, depth);
#endif
        ROLLED (t, tiles) {
            // The last tile ends with the last row, and so may repeat some of the one before it.
            const int own_row = (first_tile + t) * ROWS, row = min(own_row, PRODUCT_ROWS - ROWS);
            const __global input_t *left = input + LEFT_INDEX(b, f, row, done);
            float widened[ROWS][CHUNK];
            ROLLED (p, HALVES ? ROWS : 0)
                widen(widened[p], left + p * INPUT_PITCH_Y, INPUT_PITCH_X, depth);
            tile_t tile, *kept = &sums[PASSES == 1 ? 0 : t];
            FOR_TILE (p, v)
                tile[p][v] = pass == 0 ? (vector_t)0 : (*kept)[p][v];
            if (MATMUL_OUT)
                accumulate_weights(tile, t, left, widened, weights, column, done, depth);
            else
                ROLLED (i, depth)
                    ACCUMULATE(tile,
                               HALVES ? widened[p][i]
                                      : LOAD(INPUT, left + i * INPUT_PITCH_X, p * INPUT_PITCH_Y),
                               panel[i][v]);
            FOR_TILE (p, v)
                (*kept)[p][v] = tile[p][v];
            _Pragma("unroll 1") for (int p = own_row - row; pass == PASSES - 1 && p < ROWS; p++)
            {
                UNROLLED (v, VECTORS)
                    if (PRODUCT_COLUMNS % TILE_FEATURES == 0 ||
                        column + v * LANES < PRODUCT_COLUMNS)
                        store_vector((*kept)[p][v], b, f, row + p, column + v * LANES,
                                     MATMUL_ARGUMENTS);
            }
        }
    }
}

__kernel void multiply(MATMUL_PARAMETERS)
{
    multiply_item(get_global_id(0), MATMUL_ARGUMENTS);
}
