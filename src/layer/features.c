#include "layer/features.h"

#include "layer/kind.h"
#include "layer/quantized.h"

#include <inttypes.h>

enum { DEPTHWISE_LEAST_GROUPS = 16, DEPTHWISE_MOST_FEATURES = 8 };

static const char *const features[] = {
    "batching",
    "pitches",
    "offset",
    "different_types",
    "different_weights_types",
    "fp16_emulation",
    "no_bias",
    "bias_per_feature",
    "bias_per_output",
    "dilation",
    "split",
    "transposed",
    "quantization",
    "calibration",
    "local",
    "depthwise",
    "grouped",
    "zero_points",
    "stride",
    "broadcast",
    "rw_out_opt",
    "quantized",
    "weights_zp",
    "dynamic",
    "views",
};
const Names feature_names = NAMES("feature", features);

bool required_because(bool required, Text *why, const char *format, ...)
{
    if (required && why)
        text_printf_arguments(why, format);
    return required;
}

static bool tensor_requires(const Layer *layer, const Tensor *tensor, const char *role,
                            Feature feature, bool device_has_fp16, Text *why)
{
    switch (feature) {
    case FEATURE_BATCHING:
        return required_because(tensor != &layer->output && tensor->size[AXIS_B] > 1, why,
                                "%s has a batch of %" PRId64, role, tensor->size[AXIS_B]);
    case FEATURE_DIFFERENT_TYPES:
        return required_because(
            tensor->type != layer->output.type, why, "%s is %s and the output is %s", role,
            type_names.names[tensor->type], type_names.names[layer->output.type]);
    case FEATURE_FP16_EMULATION:
        return required_because(tensor->type == TYPE_F16 && !device_has_fp16, why,
                                "%s is f16 and the device lacks cl_khr_fp16", role);
    case FEATURE_VIEWS:
        return required_because(tensor_is_view(tensor), why, "%s is a strided view", role);
    default:
        break;
    }
    // Padding of the outermost axis moves no pitch.
    int64_t axes = layout_rank(tensor->layout) - (feature == FEATURE_PITCHES);
    for (int i = 0; i < axes; i++) {
        Axis axis = layout_axes(tensor->layout)[i];
        bool padded = tensor->before[axis] || (feature == FEATURE_PITCHES && tensor->after[axis]);
        if (required_because(padded, why, "%s is padded %s %s", role,
                             feature == FEATURE_PITCHES ? "in" : "before its start in",
                             axis_names.names[axis]))
            return true;
    }
    return false;
}

static bool any_tensor_requires(const Layer *layer, Feature feature, bool device_has_fp16,
                                Text *why)
{
    for (int i = 0; i < layer_data_inputs(layer); i++)
        if (tensor_requires(layer, &layer->inputs[i], i ? "a further input" : "the input", feature,
                            device_has_fp16, why))
            return true;
    return tensor_requires(layer, &layer->output, "the output", feature, device_has_fp16, why);
}

bool features_require(const Layer *layer, bool device_has_fp16, Feature feature, Text *why)
{
    if (kind_of(layer)->needs_feature && kind_of(layer)->needs_feature(layer, feature, why))
        return true;
    const Window *window = &layer->window;
    int64_t group_features = layer->inputs[0].size[AXIS_F] / layer->groups;
    bool depthwise =
        layer->groups >= DEPTHWISE_LEAST_GROUPS && group_features <= DEPTHWISE_MOST_FEATURES;
    switch (feature) {
    case FEATURE_BATCHING:
    case FEATURE_PITCHES:
    case FEATURE_OFFSET:
    case FEATURE_DIFFERENT_TYPES:
    case FEATURE_FP16_EMULATION:
    case FEATURE_VIEWS:
        return any_tensor_requires(layer, feature, device_has_fp16, why);
    case FEATURE_NO_BIAS:
        return required_because(layer_has_weights(layer) && layer->bias == BIAS_NONE, why,
                                "the layer has no bias");
    case FEATURE_BIAS_PER_FEATURE:
        return required_because(layer->bias == BIAS_PER_FEATURE, why,
                                "each output feature has a bias");
    case FEATURE_BIAS_PER_OUTPUT:
        return required_because(layer->bias == BIAS_PER_OUTPUT, why,
                                "each output element has a bias");
    case FEATURE_DILATION:
        return required_because(!pair_is_unit(window->dilation), why,
                                "the dilation is %" PRId64 "x%" PRId64, window->dilation.y,
                                window->dilation.x);
    case FEATURE_SPLIT:
        return required_because(layer->split > 1, why, "the split is %" PRId64, layer->split);
    case FEATURE_TRANSPOSED:
        return required_because(layer->transposed, why, "the convolution is transposed");
    case FEATURE_QUANTIZATION:
        return required_because(layer->scaled, why, "each output feature has a scale");
    case FEATURE_DEPTHWISE:
    case FEATURE_GROUPED:
        return required_because(
            layer->groups > 1 && depthwise == (feature == FEATURE_DEPTHWISE), why,
            "there are %" PRId64 " groups, with %" PRId64 " of the input features in each",
            layer->groups, group_features);
    case FEATURE_ZERO_POINTS:
        return required_because(layer->zero_points != 0, why, "the quantisation is asymmetric");
    case FEATURE_STRIDE:
        return required_because(!pair_is_unit(layer->stride2) ||
                                    (!kind_of(layer)->windowed && !pair_is_unit(window->stride)),
                                why, "an input to the element-wise step is read with a stride");
    case FEATURE_QUANTIZED:
        return required_because(layer->quantized, why, "the layer has scales and zero points");
    case FEATURE_WEIGHTS_ZP:
        return required_because(layer->weights_zp, why, "the weights have zero points");
    case FEATURE_DYNAMIC:
        return required_because(layer->dynamic, why, "a scale and a zero point are an input");
    case FEATURE_RW_OUT_OPT:
        return required_because(layer->in_place, why, "the output overwrites the second input");
    default:
        return false;
    }
}

uint32_t features_of(const Layer *layer, bool device_has_fp16)
{
    uint32_t required = 0;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (features_require(layer, device_has_fp16, feature, NULL))
            required |= BIT(feature);
    return required;
}
