#include "layer/quantized.h"

#include "layer/kind.h"

bool layer_is_quantized(const Layer *layer)
{
    return layer->quantized || kind_of(layer)->quantizes;
}

int64_t layer_scales_count(const Layer *layer)
{
    int64_t features = layer_output_features(layer);
    if (!layer_is_quantized(layer))
        return layer->scaled * features;
    return QUANT_FEATURES + (layer->quantized + layer->weights_zp) * features;
}

int layer_data_inputs(const Layer *layer)
{
    return layer->dynamic ? 1 : layer->input_count;
}

bool quantized_complete(Layer *layer, Error *error)
{
    if (kind_of(layer)->most_inputs == 1)
        layer->input_count = 1 + layer->dynamic;
    if (layer->dynamic)
        layer->inputs[1] = (Tensor){TYPE_F32, LAYOUT_BF, 2, {1, RANGE_VALUES, 1, 1}};
    if (!layer_is_quantized(layer) && (layer->dynamic || layer->weights_zp))
        return error_set(error, ERROR_INPUT, "%s applies only with quantized=yes",
                         layer->dynamic ? "dynamic" : "weights_zp");
    if (layer->dynamic && !layer->quantized && layer->output.type != TYPE_U8)
        return error_set(error, ERROR_INPUT, "dynamic=yes quantises to out_type=u8");
    if (!layer->quantized)
        return true;
    DataType type = layer->inputs[0].type;
    if (type != TYPE_U8 && (type != TYPE_I8 || layer->dynamic))
        return error_set(error, ERROR_INPUT, "%s, but the input is %s",
                         layer->dynamic ? "dynamic=yes needs type=u8"
                                        : "quantized=yes needs type=i8 or u8",
                         type_names.names[type]);
    if (layer->scaled || layer->zero_points || layer->bias == BIAS_PER_OUTPUT)
        return error_set(error, ERROR_INPUT,
                         "quantized=yes has its own scales and zero points, and takes neither "
                         "scale=yes, zero_points nor bias=output");
    return true;
}
