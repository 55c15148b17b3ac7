// Any convolution, as its definition: one work-item sums the products of one output element.
// It has no parameters, and is meant to be right rather than fast.
#include "direct_sum.cl"
#include "place.cl"

__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       EPILOGUE_PARAMETERS)
{
    if (get_global_id(0) >= OUTPUT_COUNT)
        return;
    Place at = place_numbered(get_global_id(0), SIZE_OF(OUTPUT), OUTPUT_LAYOUT);
    sum_t sum =
        direct_sum_around(input, weights, at.b, at.f, at.y, at.x, INPUT_ZERO, WEIGHTS_ZERO(at.f));
    store_output(sum, at.b, at.f, at.y, at.x, EPILOGUE_ARGUMENTS);
}
