// One output element of a convolution before its epilogue, summed as the definition has it.
#include "tensor.cl"

// The input row or column that an output one meets through a tap, which may lie outside the input.
static inline int source_of(int output, int tap, int stride, int dilation, int pad)
{
    int shift = tap * dilation - pad;
    if (!TRANSPOSED)
        return output * stride + shift;
    return (output - shift) % stride == 0 ? (output - shift) / stride : -1;
}

// Of a quantised layer, with these zero points.
static inline sum_t direct_sum_around(const __global input_t *input,
                                      const __global weights_t *weights, int b, int f, int output_y,
                                      int output_x, int input_zero, int weights_zero)
{
    int first_feature = f / (OUTPUT_F / GROUPS) * WEIGHTS_I;
    sum_t sum = 0;
    for (int row = 0; row < K_Y; row++) {
        int y = source_of(output_y, row, STRIDE_Y, DILATION_Y, PAD_TOP);
        for (int column = 0; column < K_X; column++) {
            int x = source_of(output_x, column, STRIDE_X, DILATION_X, PAD_LEFT);
            if (y < 0 || y >= INPUT_Y || x < 0 || x >= INPUT_X)
                continue;
            // A NaN is final. Stopping there keeps a tensor that is full of them cheap.
            for (int i = 0; i < WEIGHTS_I && sum == sum; i++)
                sum += ((sum_t)LOAD(INPUT, input, INDEX_OF(INPUT, b, first_feature + i, y, x)) -
                        input_zero) *
                       ((sum_t)LOAD(WEIGHTS, weights, WEIGHTS_INDEX(f, i, row, column)) -
                        weights_zero);
        }
    }
    return sum;
}

#define direct_sum(input, weights, b, f, y, x) direct_sum_around(input, weights, b, f, y, x, 0, 0)
