#include "reference/kind.h"
#include "reference/quantized.h"

static double combined_element(const LayerComputation *computation, const int64_t *at)
{
    const float *scales = computation->operands->scales;
    float first = (float)eltwise_operand(computation, 0, (Pair){1, 1}, at);
    float second = (float)eltwise_operand(computation, 1, (Pair){1, 1}, at);
    return quantized_combine(computation->layer, scales, first - scales[QUANT_INPUT_ZERO], second);
}

const KindReference quantize_eltwise_reference = {compute_elements, RESCALE_NOTHING,
                                                  OUTPUT_COMPUTED, .element = combined_element};
