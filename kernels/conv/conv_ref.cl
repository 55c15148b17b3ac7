// Any convolution, as its definition: one work-item sums the products of one output element.
// It has no parameters, and is meant to be right rather than fast.
#include "place.cl"

// The input row or column that an output one meets through a tap, which may lie outside the input.
static inline int source_of(int output, int tap, int stride, int dilation, int pad)
{
    int shift = tap * dilation - pad;
    if (!TRANSPOSED)
        return output * stride + shift;
    return (output - shift) % stride == 0 ? (output - shift) / stride : -1;
}

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    if (get_global_id(0) >= OUTPUT_COUNT)
        return;
    Place at = place_numbered(get_global_id(0), SIZE_OF(OUTPUT), OUTPUT_LAYOUT);
    int first_feature = at.f / (OUTPUT_F / GROUPS) * WEIGHTS_I;
    sum_t sum = 0;
    for (int row = 0; row < K_Y; row++) {
        int y = source_of(at.y, row, STRIDE_Y, DILATION_Y, PAD_TOP);
        for (int column = 0; column < K_X; column++) {
            int x = source_of(at.x, column, STRIDE_X, DILATION_X, PAD_LEFT);
            if (y < 0 || y >= INPUT_Y || x < 0 || x >= INPUT_X)
                continue;
            for (int i = 0; i < WEIGHTS_I; i++)
                sum += (sum_t)LOAD(INPUT, input, INDEX_OF(INPUT, at.b, first_feature + i, y, x)) *
                       (sum_t)LOAD(WEIGHTS, weights, WEIGHTS_INDEX(at.f, i, row, column));
        }
    }
    store_output(sum, at.b, at.f, at.y, at.x, EPILOGUE_ARGUMENTS);
}
