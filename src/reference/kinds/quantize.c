#include "reference/kind.h"
#include "reference/quantized.h"

static double quantize_element(const LayerComputation *computation, const int64_t *at)
{
    const float *scales = computation->operands->scales;
    return (input_at(computation, 0, at) - scales[QUANT_INPUT_ZERO]) * scales[QUANT_FIRST_SCALE];
}

const KindReference quantize_reference = {compute_elements, RESCALE_NOTHING, OUTPUT_COMPUTED,
                                          .element = quantize_element};
