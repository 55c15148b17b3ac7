// Winograd convolution of a 3x3 filter for CPUs: F(2x2) needs 2.25 and F(4x4) 4 times fewer
// multiplications than the direct sum, but reads 1.8 or 4 times the weights.
//
// The output is cut into cells of EDGE x EDGE pixels. A work-item takes a span of cells and a part
// of the output features through all three steps, so that nothing but the weights leaves the cache.
// For each CHUNK input features it transforms the cells and multiplies them by the transformed
// weights, in one matrix product for each of a cell's positions. Then it transforms the sums back.
//
//   LANES, VECTORS, PIXELS   the register tile: see cpu_tile.cl, whose pixels are cells here
//   TILES, PART_SLABS        register tiles of a work-item, along the cells and along the features
#include "cpu_blocked_input.cl"
#include "cpu_store.cl"
#include "cpu_tile.cl"
#include "cpu_winograd.cl"
#include "direct_sum.cl"

#define POSITIONS (POINTS * POINTS)
#define CHUNK_VECTORS (CHUNK / LANES)
#define PREFETCH_INPUTS 128
// Cells that are stored together: enough for a square that a planar output transposes.
#define ROW_CELLS (LANES / EDGE)

// The spare vector keeps a cell's positions from falling into the same set of the cache.
typedef vector_t cells_t[POSITIONS][SPAN_TILES * PIXELS * CHUNK_VECTORS | 1];
typedef vector_t sums_t[POSITIONS][SPAN_TILES * PIXELS * VECTORS | 1];

// The weights are packed in the order of use: [part][pass][slab][position][input][vector].
INLINE size_t packed_start(int slab, int pass)
{
    const size_t block = (slab / PART_SLABS * PASSES + pass) * PART_SLABS + slab % PART_SLABS;
    return block * POSITIONS * CHUNK * VECTORS;
}

SEPARATE void pack_vector(int v, const __global weights_t *weights, __global vector_t *packed)
{
    ROLLED (i, INPUT_F) {
        vector_t cell[POINTS][POINTS];
        ROLLED (y, 3) {
            ROLLED (x, 3)
                cell[y][x] =
                    LOAD_VECTOR(LANES, WEIGHTS, weights, WEIGHTS_INDEX(v * LANES, i, y, x));
            transform_filter(cell[y], 1);
        }
        __global vector_t *first = packed + packed_start(v / VECTORS, i / CHUNK) + v % VECTORS;
        ROLLED (x, POINTS) {
            transform_filter(&cell[0][x], POINTS);
            ROLLED (y, POINTS)
                first[((y * POINTS + x) * CHUNK + i % CHUNK) * VECTORS] = cell[y][x];
        }
    }
}

INLINE void transform_cell(cells_t cells, int slot, uint cell, int v, const __global input_t *input,
                           const __global vector_t *blocked)
{
    const int b = cell / (CELLS_Y * CELLS_X);
    const int top = cell / CELLS_X % CELLS_Y * EDGE - PAD_TOP;
    const int left = cell % CELLS_X * EDGE - PAD_LEFT;
    vector_t values[POINTS][POINTS];
    ROLLED (y, POINTS) {
        vector_t row[POINTS];
        UNROLLED (x, POINTS)
            row[x] = (uint)(top + y) < INPUT_Y && (uint)(left + x) < INPUT_X
                         ? load_features(input, blocked, b, v, top + y, left + x)
                         : (vector_t)0;
        transform_input(row, 1);
        UNROLLED (x, POINTS)
            values[x][y] = row[x];
    }
    ROLLED (x, POINTS) {
        transform_input(values[x], 1);
        UNROLLED (y, POINTS)
            cells[y * POINTS + x][slot] = values[x][y];
    }
}

// One position's product. Between them, the tiles prefetch the weights of a later one.
INLINE void multiply(tile_t *sums, const float *cells, const __global vector_t *packed, int tiles,
                     int count, bool first)
{
    const int stride = (TILE_FEATURES + SPAN_TILES - 1) / SPAN_TILES;
    const __global float *ahead = (const __global float *)(packed + PREFETCH_INPUTS * VECTORS);
    ROLLED (t, tiles) {
        tile_t tile;
        FOR_TILE (p, v)
            tile[p][v] = first ? (vector_t)0 : sums[t][p][v];
        ROLLED (i, count) {
            UNROLLED (line, (stride + 15) / 16)
                PREFETCH(ahead + line * 16);
            ahead += stride;
            ACCUMULATE(tile, cells[(t * PIXELS + p) * CHUNK + i], packed[i * VECTORS + v]);
        }
        FOR_TILE (p, v)
            sums[t][p][v] = tile[p][v];
    }
}

// The transforms spread a NaN or an infinity to outputs whose windows don't hold it. This sums
// those of one row again.
SEPARATE void redo_non_finite(float *row, int columns, int b, int f, int y, int left,
                              const __global input_t *input, const __global weights_t *weights)
{
    ROLLED (i, columns * LANES)
        if (!isfinite(row[i]) && f + i % LANES < OUTPUT_F)
            row[i] = direct_sum(input, weights, b, f + i % LANES, y, left + i / LANES);
}

// Stores `count` cells of one row of cells. `slot` is the first one's place in `sums`.
INLINE void store_cells(sums_t sums, int slot, uint cell, int count, int f,
                        const __global input_t *input, const __global weights_t *weights,
                        EPILOGUE_PARAMETERS)
{
    const int b = cell / (CELLS_Y * CELLS_X);
    const int top = cell / CELLS_X % CELLS_Y * EDGE, left = cell % CELLS_X * EDGE;
    vector_t rows[EDGE][ROW_CELLS * EDGE], total = 0;
    ROLLED (i, count) {
        vector_t values[EDGE][POINTS];
        ROLLED (x, POINTS) {
            vector_t column[POINTS];
            UNROLLED (y, POINTS)
                column[y] = sums[y * POINTS + x][slot + i * VECTORS];
            transform_output(column, 1);
            UNROLLED (y, EDGE)
                values[y][x] = column[y];
        }
        ROLLED (y, EDGE) {
            transform_output(values[y], 1);
            vector_t row_total = 0;
            UNROLLED (x, EDGE)
                row_total += rows[y][i * EDGE + x] = values[y][x];
            total += row_total;
        }
    }
    const int columns = min(count * EDGE, OUTPUT_X - left);
    const bool finite = all(total * 0 == 0);
    ROLLED (y, min(EDGE, OUTPUT_Y - top)) {
        if (!finite)
            redo_non_finite((float *)rows[y], columns, b, f, top + y, left, input, weights);
        store_run(rows[y], 1, columns, features_within(f, 0, OUTPUT_F), b, top + y, left,
                  EPILOGUE_ARGUMENTS);
    }
}

SEPARATE void convolve_item(int item, const __global input_t *restrict input,
                            const __global vector_t *restrict blocked,
                            const __global vector_t *restrict packed,
                            const __global weights_t *restrict weights, EPILOGUE_PARAMETERS)
{
    const int first_slab = item / SPANS * PART_SLABS, slabs = min(PART_SLABS, SLABS - first_slab);
    const int first_cell = share_start(item % SPANS, SPANS, ALL_TILES) * PIXELS;
    const int tiles = share_start(item % SPANS + 1, SPANS, ALL_TILES) - first_cell / PIXELS;

    cells_t cells;
    sums_t sums[PART_SLABS];
    ROLLED (pass, PASSES) {
        const int count = INPUT_F % CHUNK == 0 ? CHUNK : min(CHUNK, INPUT_F - pass * CHUNK);
        ROLLED (v, (count + LANES - 1) / LANES)
            ROLLED (i, tiles * PIXELS)
                transform_cell(cells, i * CHUNK_VECTORS + v, min(first_cell + i, ALL_CELLS - 1),
                               pass * CHUNK_VECTORS + v, input, blocked);
        ROLLED (slab, slabs)
            ROLLED (position, POSITIONS)
                multiply((tile_t *)sums[slab][position], (const float *)cells[position],
                         packed + packed_start(first_slab + slab, pass) +
                             position * CHUNK * VECTORS,
                         tiles, count, pass == 0);
    }

    const int count = min(tiles * PIXELS, ALL_CELLS - first_cell);
    ROLLED (v, min(slabs * VECTORS, ALL_VECTORS - first_slab * VECTORS))
        for (int i = 0, run; i < count; i += run) {
            run = min(min(count - i, ROW_CELLS), CELLS_X - (first_cell + i) % CELLS_X);
            store_cells(sums[v / VECTORS], i * VECTORS + v % VECTORS, first_cell + i, run,
                        first_slab * TILE_FEATURES + v * LANES, input, weights, EPILOGUE_ARGUMENTS);
        }
}

__kernel void pack_weights(const __global weights_t *weights, __global vector_t *packed)
{
    pack_vector(get_global_id(0), weights, packed);
}

__kernel void convolve(const __global input_t *input, const __global vector_t *blocked,
                       const __global vector_t *packed, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    convolve_item(get_global_id(0), input, blocked, packed, weights, EPILOGUE_ARGUMENTS);
}
