#include "reference/quantized.h"

#include "base/random.h"
#include "reference/clipping.h"
#include "reference/pack.h"

#include <math.h>
#include <string.h>

// Zero points are drawn this far from the middle of their type, at most.
enum { INPUT_ZERO_REACH = 60, WEIGHTS_ZERO_REACH = 12 };
// The RMS of the values before the activation, and of a conv_eltwise's rounded result.
enum { VALUE_RMS = 3, MIDDLE_RMS = 36 };

int quantized_data_sets(const Layer *layer)
{
    return layer->activation.function != ACT_NONE || type_is_integer(layer->output.type) ? 3 : 1;
}

static float draw_near(Random *random, double value)
{
    return (float)(value * (0.75 + random_unit(random) / 2));
}

// It is never 0, which would hide a zero point that is left out.
static float draw_zero(Random *random, DataType type, int64_t reach)
{
    int64_t offset = random_between(random, 1, reach) * (random_next(random) % 2 ? 1 : -1);
    return type_is_integer(type) ? (float)(offset + (type == TYPE_U8 ? 128 : 0)) : 0;
}

typedef struct {
    double mean, rms;
} Spread;

static Spread spread_around(const float *values, int64_t count, float zero)
{
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += values[i] - zero;
        squares += (double)(values[i] - zero) * (values[i] - zero);
    }
    return (Spread){sum / (double)count, fmax(sqrt(squares / (double)count), 1)};
}

// Each feature's scale gives its results that RMS.
static void draw_features(const Layer *layer, Random *random, Spread input, double rms,
                          float *const *values)
{
    int64_t features = layer->output.size[AXIS_F], terms = layer_weights_count(layer) / features;
    float *scales = values[BUFFER_SCALES] + QUANT_FEATURES;
    for (int64_t f = 0; f < features; f++) {
        float zero = layer->weights_zp ? draw_zero(random, TYPE_I8, WEIGHTS_ZERO_REACH) : 0;
        Spread weights = spread_around(values[BUFFER_WEIGHTS] + f * terms, terms, zero);
        double sum = hypot(sqrt((double)terms) * input.rms * weights.rms,
                           (double)terms * input.mean * weights.mean);
        scales[f] = draw_near(random, rms / sum);
        if (layer->weights_zp)
            scales[features + f] = zero;
        double unit = 2 * random_unit(random) - 1;
        if (layer->bias != BIAS_NONE)
            values[BUFFER_BIAS][f] = (float)(layer->dynamic ? unit * VALUE_RMS : rint(unit * sum));
    }
}

static void draw_second(const Layer *layer, Random *random, float *const *values)
{
    const Tensor *tensor = &layer->inputs[1];
    float *scales = values[BUFFER_SCALES], zero = draw_zero(random, tensor->type, INPUT_ZERO_REACH);
    Spread second = spread_around(values[BUFFER_INPUT + 1], tensor_count(tensor), zero);
    scales[QUANT_SECOND_SCALE] =
        draw_near(random, (layer->mode == MODE_PROD ? 1 : VALUE_RMS) / second.rms);
    scales[QUANT_SECOND_SHIFT] = -zero * scales[QUANT_SECOND_SCALE];
}

void quantized_draw(const Layer *layer, uint64_t seed, float *const *values)
{
    Random random = {seed};
    float *scales = values[BUFFER_SCALES], *range = values[BUFFER_INPUT + 1];
    memset(scales, 0, QUANT_FEATURES * sizeof *scales);
    float zero = draw_zero(&random, layer->inputs[0].type, INPUT_ZERO_REACH);
    Spread input = spread_around(values[BUFFER_INPUT], tensor_count(&layer->inputs[0]), zero);
    bool from_range = layer->dynamic && layer->quantized, rounds = layer_is_residual(layer, 1);
    *(from_range ? &range[RANGE_ZERO] : &scales[QUANT_INPUT_ZERO]) = zero;
    scales[QUANT_FIRST_SCALE] = draw_near(&random, VALUE_RMS / (rounds ? MIDDLE_RMS : input.rms));
    double rms = rounds ? MIDDLE_RMS : VALUE_RMS;
    if (from_range)
        rms /= range[RANGE_SCALE] = draw_near(&random, 0.05);
    if (layer->quantized)
        draw_features(layer, &random, input, rms, values);
    if (layer_data_inputs(layer) > 1)
        draw_second(layer, &random, values);
    if (rounds) {
        scales[QUANT_MIDDLE_ZERO] = draw_zero(&random, TYPE_I8, WEIGHTS_ZERO_REACH);
        scales[QUANT_MIDDLE_LEAST] = INT8_MIN;
        scales[QUANT_MIDDLE_MOST] = INT8_MAX;
    }
}

static void multiply(float *values, int64_t count, float factor)
{
    for (int64_t i = 0; i < count; i++)
        values[i] *= factor;
}

void quantized_multiply(const Layer *layer, float factor, float *const *values)
{
    float *scales = values[BUFFER_SCALES];
    multiply(values[BUFFER_OUTPUT], tensor_count(&layer->output), factor);
    if (layer->quantized && !layer_is_residual(layer, 1)) {
        multiply(scales + QUANT_FEATURES, layer->output.size[AXIS_F], factor);
        multiply(values[BUFFER_BIAS], layer->dynamic * layer_bias_count(layer), factor);
        return;
    }
    scales[QUANT_FIRST_SCALE] *= factor;
    if (layer->mode == MODE_SUM) {
        scales[QUANT_SECOND_SCALE] *= factor;
        scales[QUANT_SECOND_SHIFT] *= factor;
    }
}

void quantized_fit_output(const Layer *layer, double share, float *const *values)
{
    Interval extent = interval_of(values[BUFFER_OUTPUT], tensor_count(&layer->output));
    double least = fmin(extent.least, 0), most = fmax(extent.most, 0);
    double scale = most - least > 1e-30 ? (most - least) / (share * UINT8_MAX) : 1;
    double middle = layer->output.type == TYPE_U8 ? 127.5 : -0.5;
    float zero = (float)rint(middle - (least + most) / 2 / scale), *scales = values[BUFFER_SCALES];
    if (layer->dynamic && !layer->quantized) {
        values[BUFFER_INPUT + 1][RANGE_SCALE] = (float)scale;
        values[BUFFER_INPUT + 1][RANGE_ZERO] = zero;
        return;
    }
    scales[QUANT_OUTPUT_SCALE] = (float)(layer->quantized ? 1 / scale : scale);
    scales[QUANT_OUTPUT_ZERO] = zero;
}
