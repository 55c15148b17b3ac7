#include "reference/quantized.h"

#include <math.h>

float quantized_input_zero(const Layer *layer, const Operands *operands)
{
    if (!layer->quantized)
        return 0;
    return layer->dynamic ? operands->inputs[1][RANGE_ZERO] : operands->scales[QUANT_INPUT_ZERO];
}

float quantized_weights_zero(const Layer *layer, const Operands *operands, int64_t feature)
{
    int64_t first = QUANT_FEATURES + layer->output.size[AXIS_F];
    return layer->weights_zp ? operands->scales[first + feature] : 0;
}

float quantized_combine(const Layer *layer, const float *scales, float first, float second)
{
    second = fmaf(second, scales[QUANT_SECOND_SCALE], scales[QUANT_SECOND_SHIFT]);
    return layer->mode == MODE_PROD ? first * scales[QUANT_FIRST_SCALE] * second
                                    : fmaf(first, scales[QUANT_FIRST_SCALE], second);
}

float quantized_finish_sum(const Layer *layer, const Operands *operands, double sum,
                           int64_t feature, float second)
{
    const float *scales = operands->scales;
    float scale = scales[QUANT_FEATURES + feature];
    float bias = layer->bias == BIAS_NONE ? 0 : operands->bias[feature];
    if (layer->dynamic)
        return fmaf((float)sum, scale * operands->inputs[1][RANGE_SCALE], bias);
    float value = ((float)sum + bias) * scale;
    if (!layer_is_residual(layer, 1))
        return value;
    value = rintf(value) + scales[QUANT_MIDDLE_ZERO];
    value = fminf(fmaxf(value, scales[QUANT_MIDDLE_LEAST]), scales[QUANT_MIDDLE_MOST]);
    return quantized_combine(layer, scales, value, second);
}

double quantized_output(const Layer *layer, const Operands *operands, bool rounds, float *values,
                        int64_t count)
{
    if (!layer_is_quantized(layer) || !type_is_integer(layer->output.type))
        return 1;
    bool multiplies = layer->quantized, from_range = layer->dynamic && !multiplies;
    float scale =
        from_range ? operands->inputs[1][RANGE_SCALE] : operands->scales[QUANT_OUTPUT_SCALE];
    float zero = from_range ? operands->inputs[1][RANGE_ZERO] : operands->scales[QUANT_OUTPUT_ZERO];
    for (int64_t i = 0; i < count; i++) {
        float steps = multiplies ? values[i] * scale : values[i] / scale;
        values[i] = (rounds ? rintf(steps) : steps) + zero;
    }
    return fabsf(multiplies ? scale : 1 / scale);
}
