// A work-item's share of a tile: BLOCK_M rows by BLOCK_N columns, held in registers. It is made of
// 4x4 blocks spread over the tile, so that neighbouring work-items read neighbouring runs.
//
// The including file provides weight_at, store_block, and packed_t with its PACKED_TYPE.

#define LANES_M (TILE_M / BLOCK_M)
#define LANES_N (TILE_N / BLOCK_N)
#define RUNS_M (BLOCK_M / 4)
#define RUNS_N (BLOCK_N / 4)
#define SUM_RUNS (BLOCK_M * RUNS_N)

// A work-item's first run of rows and of columns.
typedef struct {
    int m, n, slice;
} Seat;

// Each four work-items form a square, so they ask for two runs of either operand, which local
// memory serves twice as fast as four. The squares follow the direction of the stores.
INLINE Seat seat_of_work_item(void)
{
    uint lane = get_local_id(0) % LANES, slice = get_local_id(0) / LANES;
    uint length = STORES_ALONG_ROWS ? LANES_M : LANES_N;
    int along = lane / 2 % length, aside = lane % 2 + lane / (2 * length) * 2;
    Seat seat = {STORES_ALONG_ROWS ? along : aside, STORES_ALONG_ROWS ? aside : along,
                 SLICES == 1 ? 0 : slice};
    return seat;
}

// Adds the products of one k: a value for each row, times a value for each column.
INLINE void add_outer_product(float4 *sums, const float4 *rows, const float4 *columns)
{
    UNROLLED (m, BLOCK_M)
        UNROLLED (n, RUNS_N)
            sums[n * BLOCK_M + m] += component(rows[m / 4], m % 4) * columns[n];
}

INLINE void store_sums(const float4 *sums, Tile tile, Seat seat, __global float4 *partial,
                       EPILOGUE_PARAMETERS)
{
    UNROLLED (m, RUNS_M)
        UNROLLED (n, RUNS_N)
            store_block(sums + n * BLOCK_M + m * 4, tile, tile.row + (m * LANES_M + seat.m) * 4,
                        tile.column + (n * LANES_N + seat.n) * 4, partial, EPILOGUE_ARGUMENTS);
}

// Lays the weights out as [matrix][column tile][k][TILE_N], so that a step is one stretch of
// memory.
__kernel void pack_weights(const __global weights_t *weights, __global void *packed)
{
    int column = get_global_id(0) % TILE_N, k = get_global_id(0) / TILE_N % PADDED_DEPTH;
    int column_tile = get_global_id(0) / (TILE_N * PADDED_DEPTH);
    store_typed1(PACKED_TYPE, packed, get_global_id(0),
                 weight_at(weights, column_tile / COLUMN_TILES, k,
                           column_tile % COLUMN_TILES * TILE_N + column));
}
