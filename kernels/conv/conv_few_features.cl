// A direct convolution for few input features in a group, as in a network's first layer. A matrix
// product would spend its time finding the operand. Here a work-item reads a line of the input into
// registers once, and slides a row of the filter along it.
//
//   BLOCK_X   the neighbouring output columns of a work-item
//   BLOCK_F   its output features
//   THREADS   the size of a work-group
//
// LANES neighbouring work-items share the columns, and take turns at runs of four features.

#include "gpu_access.cl"

#define RUNS (BLOCK_F / 4)
#define GROUP_RUNS (LANES * RUNS)
#define LINE ((BLOCK_X - 1) * STRIDE_X + (K_X - 1) * DILATION_X + 1)

// As [group][input feature][y][x][output feature], in f32, with zeros beyond the last output.
__kernel void pack_weights(const __global weights_t *weights, __global float *packed)
{
    int id = get_global_id(0), depth = FEATURES * K_Y * K_X;
    int column = id % (GROUP_RUNS * 4), k = id / (GROUP_RUNS * 4) % depth;
    int f = id / (GROUP_RUNS * 4 * depth) * GROUP_OUTPUTS + column;
    packed[id] = column < GROUP_OUTPUTS ? LOAD(WEIGHTS, weights, f * depth + k) : 0;
}

INLINE void add_line(float4 sums[RUNS][BLOCK_X], const __global input_t *input, int start, int left,
                     const __global float4 *filter)
{
    float line[LINE];
    UNROLLED (i, LINE)
        line[i] = (uint)(left + i) < INPUT_X ? LOAD(INPUT, input + start, i * INPUT_PITCH_X) : 0;
    UNROLLED (tap, K_X)
        UNROLLED (run, RUNS) {
            float4 weights = filter[tap * GROUP_RUNS + run * LANES];
            UNROLLED (i, BLOCK_X)
                sums[run][i] += line[i * STRIDE_X + tap * DILATION_X] * weights;
        }
}

__kernel WORK_GROUP void convolve(const __global input_t *restrict input,
                                  const __global float4 *restrict packed, EPILOGUE_PARAMETERS)
{
    uint id = get_global_id(0), block = id / (LANES * GROUPS);
    int lane = id % LANES, group = id / LANES % GROUPS;
    int x = block % BLOCKS_X * BLOCK_X, y = block / BLOCKS_X % OUTPUT_Y;
    int b = block / (BLOCKS_X * OUTPUT_Y), left = x * STRIDE_X - PAD_LEFT;
    if (b >= OUTPUT_B)
        return;

    float4 sums[RUNS][BLOCK_X] = {{0}};
    packed += group * FEATURES * K_Y * K_X * GROUP_RUNS + lane;
    ROLLED (row, FEATURES * K_Y) {
        int f = group * FEATURES + row / K_Y,
            input_y = y * STRIDE_Y + row % K_Y * DILATION_Y - PAD_TOP;
        if ((uint)input_y < INPUT_Y)
            add_line(sums, input, INDEX_OF(INPUT, b, f, input_y, left), left,
                     packed + row * K_X * GROUP_RUNS);
    }
    UNROLLED (run, RUNS)
        UNROLLED (i, BLOCK_X / 4)
            store_square(sums[run] + 4 * i, b, group, (run * LANES + lane) * 4, y, x + 4 * i,
                         EPILOGUE_ARGUMENTS);
}
