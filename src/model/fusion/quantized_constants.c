// Scales are joined as ONNX Runtime joins them, so that a result near a tie is rounded the same
// way.
#include "model/fusion/quantized.h"

#include "layer/quantized.h"

#include <math.h>

// A convolution's result that is combined as it is goes through its rounding this much larger.
#define UNROUNDED 0x1p40F

// Whether the output's scale may be applied before the activation.
static bool scales_first(const Step *step)
{
    ActivationFunction function = step->layer.activation.function;
    return type_is_integer(step->layer.output.type) &&
           (function == ACT_NONE || (function == ACT_RELU && step->quantization.output.scale > 0));
}

// `first` is the first operand's. Returns the zero point that is left to take off it beforehand.
static float set_combination(const Step *step, Quantization first, float *scales)
{
    Quantization second = step->quantization.second, output = step->quantization.output;
    if (!type_is_integer(step->layer.inputs[1].type))
        second = UNQUANTIZED;
    float divisor = scales_first(step) ? output.scale : 1;
    if (step->layer.mode == MODE_PROD) {
        scales[QUANT_FIRST_SCALE] = first.scale * second.scale / divisor;
        scales[QUANT_SECOND_SCALE] = 1;
        scales[QUANT_SECOND_SHIFT] = -second.zero;
        return first.zero;
    }
    scales[QUANT_FIRST_SCALE] = first.scale / divisor;
    scales[QUANT_SECOND_SCALE] = second.scale / divisor;
    scales[QUANT_SECOND_SHIFT] =
        -fmaf(scales[QUANT_FIRST_SCALE], first.zero, scales[QUANT_SECOND_SCALE] * second.zero);
    if (scales_first(step) && step->layer.activation.function == ACT_NONE) {
        scales[QUANT_SECOND_SHIFT] += output.zero;
        scales[QUANT_OUTPUT_ZERO] = 0;
    }
    return 0;
}

// Returns the step of the convolution's result.
static float set_middle(const Step *step, float *scales)
{
    bool rounds = step->quantization.rounds_middle;
    Quantization middle = rounds ? step->quantization.middle : (Quantization){1 / UNROUNDED};
    float zero = set_combination(step, middle, scales);
    float least = step->layer.output.type == TYPE_I8 ? INT8_MIN : 0;
    scales[QUANT_MIDDLE_ZERO] = middle.zero - zero;
    scales[QUANT_MIDDLE_LEAST] = rounds ? least - zero : -INFINITY;
    scales[QUANT_MIDDLE_MOST] = rounds ? least + UINT8_MAX - zero : INFINITY;
    return middle.scale;
}

// Bytes and their scale give each weight again exactly, whatever has multiplied both since.
static void restore_weights(const Step *step, int64_t feature, float scale, float *weights)
{
    int64_t count = array_count(&step->weights) / step->layer.output.size[AXIS_F];
    const float *reals = step->weights.data;
    float zero = (float)array_real(&step->quantization.weights_zeros, feature);
    for (int64_t i = feature * count; i < (feature + 1) * count; i++)
        weights[i] = (scale == 0 ? 0 : rintf(reals[i] / scale)) + zero;
}

// A bias that was an integer becomes that again.
static float in_steps(double bias, double step)
{
    double steps = bias / step, whole = rint(steps);
    return (float)(fabs(steps - whole) <= 1e-6 * fabs(steps) ? whole : steps);
}

static bool pack_features(Pool *pool, Step *step, float divisor, Error *error)
{
    const Layer *layer = &step->layer;
    const StepQuantization *known = &step->quantization;
    Array weights = {step->weights.shape}, bias = {step->bias.shape};
    if (!array_allocate(pool, &weights, error) || !array_allocate(pool, &bias, error))
        return false;
    int64_t features = layer->output.size[AXIS_F];
    float *scales = (float *)step->scales.data + QUANT_FEATURES;
    float input = layer->dynamic ? 1 : known->input.scale;
    for (int64_t f = 0; f < features; f++) {
        // A feature whose scale has vanished is its bias alone.
        float own = (float)array_real(&known->weights_scales, f);
        bool vanished = fabsf(input * own) < 0x1p-90F;
        float sum_step = vanished ? 1 : input * own;
        restore_weights(step, f, vanished ? 0 : own, weights.data);
        scales[f] = sum_step / divisor;
        if (layer->weights_zp)
            scales[features + f] = (float)array_real(&known->weights_zeros, f);
        if (layer->bias != BIAS_NONE) {
            double real = array_real(&step->bias, f);
            array_set_real(&bias, f, layer->dynamic ? real / divisor : in_steps(real, sum_step));
        }
    }
    step->weights = weights;
    step->bias = bias;
    return true;
}

static bool pack_step(Pool *pool, Step *step, Error *error)
{
    const Layer *layer = &step->layer;
    const StepQuantization *known = &step->quantization;
    step->scales = (Array){{1, {layer_scales_count(layer)}}};
    if (!array_allocate(pool, &step->scales, error))
        return false;
    float *scales = step->scales.data;
    bool joins = layer->kind != KIND_QUANTIZE && scales_first(step);
    float left = joins || !type_is_integer(layer->output.type) ? 1 : known->output.scale;
    scales[QUANT_INPUT_ZERO] = known->input.zero;
    scales[QUANT_FIRST_SCALE] = known->input.scale;
    scales[QUANT_OUTPUT_SCALE] = layer->quantized ? 1 / left : left;
    scales[QUANT_OUTPUT_ZERO] = known->output.zero;
    if (layer->kind == KIND_QUANTIZE_ELTWISE)
        scales[QUANT_INPUT_ZERO] = set_combination(step, known->input, scales);
    bool readable = step->weights.data && known->weights_scales.data && known->weights_zeros.data &&
                    (step->bias.data || layer->bias == BIAS_NONE);
    if (!layer->quantized || !readable)
        return true;
    float divisor = joins ? known->output.scale : 1;
    return pack_features(
        pool, step, layer->kind == KIND_CONV_ELTWISE ? set_middle(step, scales) : divisor, error);
}

bool fusion_pack_quantized(Network *network, Error *error)
{
    vector_each (step, &network->steps)
        if (!network->pool.dry && layer_is_quantized(&step->layer) &&
            !pack_step(&network->pool, step, error))
            return false;
    return true;
}
