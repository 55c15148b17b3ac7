#include "check/case_params.h"

#include "base/number.h"

static Pair sizes_at(const CaseParams *case_params, CaseParam case_param)
{
    return (Pair){1 + case_params->params[case_param], 1 + case_params->params[case_param + 1]};
}

static Pair amounts_at(const CaseParams *case_params, CaseParam case_param)
{
    return (Pair){case_params->params[case_param], case_params->params[case_param + 1]};
}

static void set_storage(Tensor *tensor, const CaseParams *case_params, Layout layout,
                        CaseParam padding)
{
    tensor->layout = layout;
    tensor->rank = layout_rank(layout);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool exists = axis < tensor->rank;
        tensor->before[axis] = exists ? case_params->params[padding + 2 * axis] : 0;
        tensor->after[axis] = exists ? case_params->params[padding + 2 * axis + 1] : 0;
        tensor->size[axis] = exists ? tensor->size[axis] : 1;
    }
}

// The input grows until the window fits.
static void set_window(Layer *layer, const CaseParams *case_params)
{
    Window *window = &layer->window;
    *window = (Window){
        sizes_at(case_params, CASE_PARAM_WINDOW), sizes_at(case_params, CASE_PARAM_STRIDE),
        sizes_at(case_params, CASE_PARAM_DILATION), amounts_at(case_params, CASE_PARAM_PAD),
        amounts_at(case_params, CASE_PARAM_PAD + 2)};
    Tensor *input = &layer->inputs[0];
    int64_t spans[] = {(window->size.y - 1) * window->dilation.y + 1,
                       (window->size.x - 1) * window->dilation.x + 1};
    for (int i = 0; i < 2; i++) {
        int64_t before = case_params->params[CASE_PARAM_PAD + i],
                after = case_params->params[CASE_PARAM_PAD + 2 + i];
        Axis axis = AXIS_Y + i;
        if (!layer->transposed)
            input->size[axis] = max_i64(input->size[axis], spans[i] - before - after);
        if (case_params->params[CASE_PARAM_PADDED_FOR_FILTER]) {
            input->before[axis] += before;
            input->after[axis] += after;
        }
    }
}

static void set_weights(Layer *layer, const CaseParams *case_params)
{
    static const BiasForm forms[] = {BIAS_PER_FEATURE, BIAS_NONE, BIAS_PER_OUTPUT};
    const int64_t *params = case_params->params;
    layer->bias = forms[params[CASE_PARAM_BIAS]];
    layer->scaled = params[CASE_PARAM_SCALED];
    if (layer_is_convolution(layer)) {
        layer->groups = 1 + params[CASE_PARAM_GROUPS];
        layer->split = 1 + params[CASE_PARAM_SPLIT];
        layer->transposed = params[CASE_PARAM_TRANSPOSED];
        if (layer->transposed)
            layer->extra = amounts_at(case_params, CASE_PARAM_EXTRA);
        set_window(layer, case_params);
    }
    layer->inputs[0].size[AXIS_F] *= layer_total_groups(layer);
    layer->output.size[AXIS_F] =
        (1 + params[CASE_PARAM_OUTPUT_FEATURES]) * layer_total_groups(layer);
}

static void add_input(Layer *layer, const CaseParams *case_params, int input, const Tensor *like)
{
    int64_t layout = case_params->params[CASE_PARAM_FURTHER_LAYOUT];
    layer->inputs[input] = *like;
    set_storage(&layer->inputs[input], case_params, layout ? (Layout)(layout - 1) : like->layout,
                CASE_PARAM_FURTHER_PADDING);
}

// Gives the tensor as many elements as it had, when it is read with the stride.
static void spread(Tensor *tensor, Pair stride)
{
    tensor->size[AXIS_Y] = (tensor->size[AXIS_Y] - 1) * stride.y + 1;
    tensor->size[AXIS_X] *= tensor->rank == 4 ? stride.x : 1;
}

static void set_eltwise(Layer *layer, const CaseParams *case_params)
{
    add_input(layer, case_params, 1, &layer->inputs[0]);
    for (int bit = 0; bit < 2 * AXIS_COUNT; bit++)
        if (case_params->params[CASE_PARAM_BROADCAST] & BIT(bit))
            layer->inputs[bit < AXIS_COUNT].size[bit % AXIS_COUNT] = 1;
    layer->window.stride = sizes_at(case_params, CASE_PARAM_STRIDE);
    layer->stride2 = sizes_at(case_params, CASE_PARAM_STRIDE2);
    spread(&layer->inputs[0], layer->window.stride);
    spread(&layer->inputs[1], layer->stride2);
}

static void set_concat(Layer *layer, const CaseParams *case_params, Random *shuffle)
{
    layer->input_count =
        (int)min_i64(2 + case_params->params[CASE_PARAM_COUNTED], LAYER_MAX_INPUTS);
    for (int input = 1; input < layer->input_count; input++) {
        add_input(layer, case_params, input, &layer->inputs[0]);
        int64_t *size = &layer->inputs[input].size[layer->axis];
        if (case_params->params[CASE_PARAM_SHUFFLE] && layer->axis < layer->inputs[input].rank)
            *size = random_between(shuffle, 1, *size + 2);
    }
}

static void shuffle_axes(Layer *layer, Random *shuffle)
{
    for (int64_t last = layer->inputs[0].rank - 1; last > 0; last--) {
        int64_t other = random_between(shuffle, 0, last);
        Axis axis = layer->order[last];
        layer->order[last] = layer->order[other];
        layer->order[other] = axis;
    }
}

// Deals the prime factors of the input's count out to the output's axes.
static void deal_shape(Layer *layer, Random *shuffle)
{
    Tensor *output = &layer->output;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        output->size[axis] = 1;
    int64_t rest = tensor_count(&layer->inputs[0]);
    for (int64_t factor = 2; rest > 1; factor++)
        for (; rest % factor == 0; rest /= factor)
            output->size[random_between(shuffle, 0, output->rank - 1)] *= factor;
}

static LayerMode mode_of(const Layer *layer, int64_t case_param)
{
    static const struct {
        int count;
        LayerMode modes[6];
    } of_kind[KIND_COUNT] = {
        [KIND_CONV_ELTWISE] = {2, {MODE_SUM, MODE_PROD}},
        [KIND_POOL] = {3, {MODE_MAX, MODE_AVG, MODE_AVG_PADDED}},
        [KIND_SOFTMAX] = {2, {MODE_NONE, MODE_LOG}},
        [KIND_LRN] = {2, {MODE_ACROSS, MODE_WITHIN}},
        [KIND_ELTWISE] = {6, {MODE_SUM, MODE_SUB, MODE_PROD, MODE_DIV, MODE_MAX, MODE_MIN}},
        [KIND_ARG_MAX_MIN] = {2, {MODE_MAX, MODE_MIN}},
    };
    int count = of_kind[layer->kind].count;
    return count ? of_kind[layer->kind].modes[case_param % count] : MODE_NONE;
}

static Activation activation_of(int64_t case_param)
{
    static const float parameters[ACT_COUNT][2] = {
        [ACT_LEAKY] = {0.1F},        [ACT_CLAMP] = {-1, 2},     [ACT_ELU] = {1.5F},
        [ACT_SELU] = {1.67F, 1.05F}, [ACT_LINEAR] = {-0.5F, 1}, [ACT_HARD_SIGMOID] = {0.2F, 0.5F},
    };
    return (Activation){(ActivationFunction)case_param, parameters[case_param][0],
                        parameters[case_param][1]};
}

static void set_particulars(Layer *layer, const CaseParams *case_params)
{
    const int64_t *params = case_params->params;
    Random shuffle = {(uint64_t)params[CASE_PARAM_SHUFFLE]};
    int64_t rank = layer->inputs[0].rank;
    if (layer->kind == KIND_CONCAT || layer->kind == KIND_ARG_MAX_MIN)
        layer->axis = (Axis)((AXIS_F + params[CASE_PARAM_AXES]) % rank);
    if (layer_has_weights(layer)) {
        set_weights(layer, case_params);
    } else if (layer->kind == KIND_POOL) {
        layer->ceil_mode = params[CASE_PARAM_CEIL];
        set_window(layer, case_params);
    } else if (layer->kind == KIND_SOFTMAX && params[CASE_PARAM_AXES] % BIT(rank)) {
        layer->axes = (uint32_t)(params[CASE_PARAM_AXES] % BIT(rank));
    } else if (layer->kind == KIND_LRN) {
        layer->lrn.size = 1 + params[CASE_PARAM_COUNTED];
        if (params[CASE_PARAM_SHUFFLE] % 2)
            layer->lrn = (__typeof__(layer->lrn)){layer->lrn.size, 0.02F, 0.6F, 2};
    } else if (layer->kind == KIND_ELTWISE) {
        set_eltwise(layer, case_params);
    } else if (layer->kind == KIND_CONCAT) {
        set_concat(layer, case_params, &shuffle);
    } else if (layer->kind == KIND_ARG_MAX_MIN) {
        layer->top_k = min_i64(1 + params[CASE_PARAM_COUNTED], layer->inputs[0].size[layer->axis]);
    } else if (layer->kind == KIND_PERMUTE) {
        shuffle_axes(layer, &shuffle);
    } else if (layer->kind == KIND_RESHAPE) {
        deal_shape(layer, &shuffle);
    }
}

// A conv_eltwise's second input follows the output, once that has its shape.
static void set_residual(Layer *layer, const CaseParams *case_params)
{
    layer->in_place = case_params->params[CASE_PARAM_IN_PLACE];
    if (layer->in_place) {
        layer->inputs[1] = layer->output;
        return;
    }
    add_input(layer, case_params, 1, &layer->output);
    layer->stride2 = sizes_at(case_params, CASE_PARAM_STRIDE2);
    spread(&layer->inputs[1], layer->stride2);
}

bool case_params_make_layer(const CaseParams *case_params, Layer *layer)
{
    const int64_t *params = case_params->params;
    layer_init(layer, (LayerKind)params[CASE_PARAM_KIND]);
    layer->mode = mode_of(layer, params[CASE_PARAM_MODE]);
    layer->activation = activation_of(params[CASE_PARAM_ACTIVATION]);

    Tensor *input = &layer->inputs[0], *output = &layer->output;
    Pair plane = sizes_at(case_params, CASE_PARAM_PLANE);
    *input = (Tensor){
        .type = (DataType)params[CASE_PARAM_TYPE],
        .size = {1 + params[CASE_PARAM_BATCH], 1 + params[CASE_PARAM_FEATURES], plane.y, plane.x}};
    set_storage(input, case_params, (Layout)params[CASE_PARAM_LAYOUT], CASE_PARAM_INPUT_PADDING);

    output->type = params[CASE_PARAM_OUTPUT_TYPE] ? (DataType)(params[CASE_PARAM_OUTPUT_TYPE] - 1)
                                                  : input->type;
    Layout usual = layer->kind == KIND_FC && input->rank == 4 ? LAYOUT_BF : input->layout;
    set_storage(output, case_params,
                params[CASE_PARAM_OUTPUT_LAYOUT] ? (Layout)(params[CASE_PARAM_OUTPUT_LAYOUT] - 1)
                                                 : usual,
                CASE_PARAM_OUTPUT_PADDING);
    set_particulars(layer, case_params);

    Error ignored;
    if (!layer_complete(layer, &ignored))
        return false;
    if (layer->kind != KIND_CONV_ELTWISE)
        return true;
    set_residual(layer, case_params);
    return layer_complete(layer, &ignored);
}
