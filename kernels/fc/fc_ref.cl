// Any fully connected layer, as its definition: one work-item sums the products of one output.
// It has no parameters, and is meant to be right rather than fast.
#include "place.cl"

__kernel void connect(const __global input_t *input, const __global weights_t *weights,
                      EPILOGUE_PARAMETERS)
{
    if (get_global_id(0) >= OUTPUT_COUNT)
        return;
    Place at = place_numbered(get_global_id(0), SIZE_OF(OUTPUT), OUTPUT_LAYOUT);
    sum_t sum = 0;
    for (int f = 0; f < INPUT_F; f++)
        for (int y = 0; y < INPUT_Y; y++)
            for (int x = 0; x < INPUT_X; x++)
                sum += ((sum_t)LOAD(INPUT, input, INDEX_OF(INPUT, at.b, f, y, x)) - INPUT_ZERO) *
                       ((sum_t)LOAD(WEIGHTS, weights, WEIGHTS_INDEX(at.f, f, y, x)) -
                        WEIGHTS_ZERO(at.f));
    store_output(sum, at.b, at.f, 0, 0, EPILOGUE_ARGUMENTS);
}
