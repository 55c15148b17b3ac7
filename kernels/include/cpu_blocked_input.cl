// Reads the input as vectors of features, whatever its layout. Unless the manifest's value
// READS_IN_PLACE says that it can be read so, the stage block_input first copies it into the
// scratch buffer `blocked_input`, as [b][f / LANES][y][x] vectors with zeros after the last
// feature.
#include "cpu_vector.cl"

#define INPUT_PLANE (INPUT_Y * INPUT_X)
#define INPUT_VECTORS ((INPUT_F + LANES - 1) / LANES)

INLINE vector_t load_features(const __global input_t *input, const __global vector_t *blocked,
                              int b, int v, int y, int x)
{
    if (READS_IN_PLACE)
        return LOAD_VECTOR(LANES, INPUT, input, INDEX_OF(INPUT, b, v * LANES, y, x));
    return blocked[(b * INPUT_VECTORS + v) * INPUT_PLANE + y * INPUT_X + x];
}

// Copies `count` pixels from row y on, which are evenly spaced in the input.
INLINE void block_run(const __global input_t *input, __global vector_t *blocked, int b, int f,
                      int y, int count)
{
    const int features = INPUT_F % LANES == 0 ? LANES : min(LANES, INPUT_F - f);
    if (INPUT_PITCH_X != 1 || count < LANES) {
        ROLLED (x, count)
            ROLLED (lane, features)
                ((__global float *)&blocked[x])[lane] =
                    LOAD(INPUT, input, INDEX_OF(INPUT, b, f + lane, y, x));
        return;
    }
    // The last square overlaps the one before it.
    ROLLED (square, (count + LANES - 1) / LANES) {
        const int x = min(square * LANES, count - LANES);
        vector_t rows[LANES];
        UNROLLED (i, LANES)
            rows[i] = i < features
                          ? LOAD_VECTOR(LANES, INPUT, input, INDEX_OF(INPUT, b, f + i, y, x))
                          : (vector_t)0;
        transpose(rows);
        UNROLLED (i, LANES)
            blocked[x + i] = rows[i];
    }
}

SEPARATE void block_plane(int plane, const __global input_t *restrict input,
                          __global vector_t *restrict blocked)
{
    const int rows = INPUT_PITCH_Y == INPUT_X * INPUT_PITCH_X ? INPUT_Y : 1;
    ROLLED (y, INPUT_Y / rows)
        block_run(input, blocked + plane * INPUT_PLANE + y * INPUT_X, plane / INPUT_VECTORS,
                  plane % INPUT_VECTORS * LANES, y, rows * INPUT_X);
}

#if !READS_IN_PLACE
__kernel void block_input(const __global input_t *input, __global vector_t *blocked)
{
    block_plane(get_global_id(0), input, blocked);
}
#endif
