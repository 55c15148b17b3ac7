// How the work of a matrix product is shared. A work-group computes a tile of TILE_M rows and
// TILE_N columns, from STEPS steps of TILE_K along the sum. Where there are too few tiles to fill
// the device, the sum is shared too: between SLICES sets of LANES work-items in a work-group, and
// between PARTS work-groups.

#define THREADS (LANES * SLICES)

typedef struct {
    int row, column; // the first of each
    int part, matrix;
    int panel; // which run of STEPS steps of the packed weights it reads
} Tile;

// What finishes four columns, whichever their row.
typedef struct {
    float4 scales, bias;
    int4 surplus; // what the input's zero point has added to integer sums
} RunFactors;

// Tiles that read the same rows are neighbours, so they run together and share the cache.
INLINE Tile tile_at(uint id)
{
    int column_tile = id % COLUMN_TILES;
    Tile tile = {id / COLUMN_TILES % ROW_TILES * TILE_M, column_tile * TILE_N,
                 id / (COLUMN_TILES * ROW_TILES) % PARTS, id / (COLUMN_TILES * ROW_TILES * PARTS)};
    tile.panel = (tile.matrix * COLUMN_TILES + column_tile) * PARTS + tile.part;
    return tile;
}

// Where unfinished sums are kept, in runs of four columns.
INLINE int partial_index(int matrix, int part, int row, int column)
{
    return ((matrix * PARTS + part) * ROWS + row) * (COLUMN_TILES * TILE_N / 4) + column / 4;
}

// Adds the other slices' sums to those of slice 0, and says whether this is slice 0. `exchange`
// holds `count` runs for each work-item of the other slices, and nobody may still be reading it.
INLINE bool gather_slices(float4 *sums, int count, __local float4 *exchange)
{
    if (SLICES == 1)
        return true;
    uint lane = get_local_id(0) % LANES, slice = get_local_id(0) / LANES;
    if (slice > 0) {
        UNROLLED (i, count)
            exchange[((slice - 1) * count + i) * LANES + lane] = sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (slice > 0)
        return false;
    UNROLLED (other, SLICES - 1)
        UNROLLED (i, count)
            sums[i] += exchange[(other * count + i) * LANES + lane];
    return true;
}

// Keeps four rows of four columns for a later stage.
INLINE void store_partial(const float4 *sums, Tile tile, int row, int column,
                          __global float4 *partial)
{
    UNROLLED (i, 4)
        if (ROWS % TILE_M == 0 || row + i < ROWS)
            partial[partial_index(tile.matrix, tile.part, row + i, column)] = sums[i];
}
