#include "layer/layer.h"

#include <math.h>

static const char *const kinds[] = {
    "conv",    "fc",     "conv_eltwise", "pool",    "softmax", "lrn",     "activation",
    "eltwise", "concat", "arg_max_min",  "reorder", "permute", "reshape",
};
static const char *const activations[] = {
    "none",         "relu",       "leaky", "clamp", "sigmoid",  "tanh", "elu",    "selu",
    "hard_sigmoid", "hard_swish", "swish", "gelu",  "softplus", "abs",  "linear",
};
static const char *const biases[] = {"no", "yes", "output"};
static const char *const modes[] = {
    "none", "max",  "min", "avg",    "avg_padded", "sum",
    "sub",  "prod", "div", "across", "within",     "log",
};
static const char *const zero_points[] = {"activation_zp", "weights_zp", "compensation"};

const Names kind_names = NAMES("layer kind", kinds);
const Names activation_names = NAMES("activation", activations);
const Names bias_names = NAMES("bias", biases);
const Names mode_names = NAMES("mode", modes);
const Names zero_point_names = NAMES("zero point", zero_points);

void layer_init(Layer *layer, LayerKind kind)
{
    static const LayerMode usual_mode[KIND_COUNT] = {
        [KIND_CONV_ELTWISE] = MODE_SUM, [KIND_POOL] = MODE_MAX,        [KIND_LRN] = MODE_ACROSS,
        [KIND_ELTWISE] = MODE_SUM,      [KIND_ARG_MAX_MIN] = MODE_MAX,
    };
    bool two_inputs = kind == KIND_CONV_ELTWISE || kind == KIND_ELTWISE || kind == KIND_CONCAT;
    *layer = (Layer){
        .kind = kind,
        .input_count = two_inputs ? 2 : 1,
        .output = {.rank = kind == KIND_FC ? 2 : 4,
                   .layout = kind == KIND_FC ? LAYOUT_BF : LAYOUT_BFYX},
        .mode = usual_mode[kind],
        .window = {.size = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}},
        .groups = 1,
        .split = 1,
        .stride2 = {1, 1},
        .axis = AXIS_F,
        .axes = BIT(AXIS_F),
        .top_k = 1,
        .order = {AXIS_B, AXIS_F, AXIS_Y, AXIS_X},
        .lrn = {.size = 5, .alpha = 1e-4F, .beta = 0.75F, .offset = 1},
    };
    for (int i = 0; i < LAYER_MAX_INPUTS; i++)
        layer->inputs[i].rank = 4;
    layer->bias = layer_has_weights(layer) ? BIAS_PER_FEATURE : BIAS_NONE;
}

bool layer_is_convolution(const Layer *layer)
{
    return layer->kind == KIND_CONV || layer->kind == KIND_CONV_ELTWISE;
}

bool layer_has_weights(const Layer *layer)
{
    return layer_is_convolution(layer) || layer->kind == KIND_FC;
}

bool layer_is_concrete(const Layer *layer)
{
    for (int i = 0; i < layer->input_count; i++)
        if (layer->inputs[i].layout == LAYOUT_ANY)
            return false;
    return layer->output.layout != LAYOUT_ANY;
}

int64_t layer_total_groups(const Layer *layer)
{
    return layer->groups * layer->split;
}

void layer_weights_shape(const Layer *layer, int64_t shape[4])
{
    const int64_t *input = layer->inputs[0].size;
    shape[0] = layer->output.size[AXIS_F];
    shape[1] = input[AXIS_F] / layer_total_groups(layer);
    shape[2] = layer->kind == KIND_FC ? input[AXIS_Y] : layer->window.size.y;
    shape[3] = layer->kind == KIND_FC ? input[AXIS_X] : layer->window.size.x;
}

int64_t layer_weights_count(const Layer *layer)
{
    if (!layer_has_weights(layer))
        return 0;
    int64_t shape[4];
    layer_weights_shape(layer, shape);
    return shape[0] * shape[1] * shape[2] * shape[3];
}

DataType layer_weights_type(const Layer *layer)
{
    return layer->inputs[0].type == TYPE_U8 ? TYPE_I8 : layer->inputs[0].type;
}

int64_t layer_bias_count(const Layer *layer)
{
    const int64_t *size = layer->output.size;
    if (layer->bias == BIAS_PER_OUTPUT)
        return size[AXIS_F] * size[AXIS_Y] * size[AXIS_X];
    return layer->bias == BIAS_PER_FEATURE ? size[AXIS_F] : 0;
}

double layer_flops(const Layer *layer)
{
    double outputs = (double)tensor_count(&layer->output);
    if (layer_has_weights(layer)) {
        // Each weight is used once for every place that the filter visits.
        const Tensor *visited = layer->transposed ? &layer->inputs[0] : &layer->output;
        int64_t places = tensor_count(visited) / visited->size[AXIS_F];
        return 2 * (double)places * (double)layer_weights_count(layer);
    }
    switch (layer->kind) {
    case KIND_POOL:
        return outputs * (double)layer->window.size.y * (double)layer->window.size.x;
    case KIND_LRN:
        return 2 * outputs * pow((double)layer->lrn.size, layer->mode == MODE_WITHIN ? 2 : 1);
    case KIND_SOFTMAX:
        return 4 * outputs;
    case KIND_ACTIVATION:
    case KIND_ELTWISE:
        return outputs;
    case KIND_ARG_MAX_MIN:
        return (double)tensor_count(&layer->inputs[0]);
    default:
        return 0;
    }
}

double layer_bytes_moved(const Layer *layer)
{
    int64_t bytes = tensor_count(&layer->output) * type_bytes(layer->output.type) +
                    layer_weights_count(layer) * type_bytes(layer_weights_type(layer)) +
                    layer_bias_count(layer) * type_bytes(TYPE_F32);
    for (int i = 0; i < layer->input_count; i++)
        bytes += tensor_count(&layer->inputs[i]) * type_bytes(layer->inputs[i].type);
    return (double)bytes;
}
