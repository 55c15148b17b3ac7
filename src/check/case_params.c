#include "check/case_params.h"

#include "base/number.h"

static Pair sizes_at(const Recipe *recipe, Gene gene)
{
    return (Pair){1 + recipe->genes[gene], 1 + recipe->genes[gene + 1]};
}

static Pair amounts_at(const Recipe *recipe, Gene gene)
{
    return (Pair){recipe->genes[gene], recipe->genes[gene + 1]};
}

static void set_storage(Tensor *tensor, const Recipe *recipe, Layout layout, Gene padding)
{
    tensor->layout = layout;
    tensor->rank = layout_rank(layout);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool exists = axis < tensor->rank;
        tensor->before[axis] = exists ? recipe->genes[padding + 2 * axis] : 0;
        tensor->after[axis] = exists ? recipe->genes[padding + 2 * axis + 1] : 0;
        tensor->size[axis] = exists ? tensor->size[axis] : 1;
    }
}

// The input grows until the window fits.
static void set_window(Layer *layer, const Recipe *recipe)
{
    Window *window = &layer->window;
    *window = (Window){sizes_at(recipe, GENE_WINDOW), sizes_at(recipe, GENE_STRIDE),
                       sizes_at(recipe, GENE_DILATION), amounts_at(recipe, GENE_PAD),
                       amounts_at(recipe, GENE_PAD + 2)};
    Tensor *input = &layer->inputs[0];
    int64_t spans[] = {(window->size.y - 1) * window->dilation.y + 1,
                       (window->size.x - 1) * window->dilation.x + 1};
    for (int i = 0; i < 2; i++) {
        int64_t before = recipe->genes[GENE_PAD + i], after = recipe->genes[GENE_PAD + 2 + i];
        Axis axis = AXIS_Y + i;
        if (!layer->transposed)
            input->size[axis] = max_i64(input->size[axis], spans[i] - before - after);
        if (recipe->genes[GENE_PADDED_FOR_FILTER]) {
            input->before[axis] += before;
            input->after[axis] += after;
        }
    }
}

static void set_weights(Layer *layer, const Recipe *recipe)
{
    static const BiasForm forms[] = {BIAS_PER_FEATURE, BIAS_NONE, BIAS_PER_OUTPUT};
    const int64_t *genes = recipe->genes;
    layer->bias = forms[genes[GENE_BIAS]];
    layer->scaled = genes[GENE_SCALED];
    if (layer_is_convolution(layer)) {
        layer->groups = 1 + genes[GENE_GROUPS];
        layer->split = 1 + genes[GENE_SPLIT];
        layer->transposed = genes[GENE_TRANSPOSED];
        if (layer->transposed)
            layer->extra = amounts_at(recipe, GENE_EXTRA);
        set_window(layer, recipe);
    }
    layer->inputs[0].size[AXIS_F] *= layer_total_groups(layer);
    layer->output.size[AXIS_F] = (1 + genes[GENE_OUTPUT_FEATURES]) * layer_total_groups(layer);
}

static void add_input(Layer *layer, const Recipe *recipe, int input, const Tensor *like)
{
    int64_t layout = recipe->genes[GENE_FURTHER_LAYOUT];
    layer->inputs[input] = *like;
    set_storage(&layer->inputs[input], recipe, layout ? (Layout)(layout - 1) : like->layout,
                GENE_FURTHER_PADDING);
}

// Gives the tensor as many elements as it had, when it is read with the stride.
static void spread(Tensor *tensor, Pair stride)
{
    tensor->size[AXIS_Y] = (tensor->size[AXIS_Y] - 1) * stride.y + 1;
    tensor->size[AXIS_X] *= tensor->rank == 4 ? stride.x : 1;
}

static void set_eltwise(Layer *layer, const Recipe *recipe)
{
    add_input(layer, recipe, 1, &layer->inputs[0]);
    for (int bit = 0; bit < 2 * AXIS_COUNT; bit++)
        if (recipe->genes[GENE_BROADCAST] & BIT(bit))
            layer->inputs[bit < AXIS_COUNT].size[bit % AXIS_COUNT] = 1;
    layer->window.stride = sizes_at(recipe, GENE_STRIDE);
    layer->stride2 = sizes_at(recipe, GENE_STRIDE2);
    spread(&layer->inputs[0], layer->window.stride);
    spread(&layer->inputs[1], layer->stride2);
}

static void set_concat(Layer *layer, const Recipe *recipe, Random *shuffle)
{
    layer->input_count = (int)min_i64(2 + recipe->genes[GENE_COUNTED], LAYER_MAX_INPUTS);
    for (int input = 1; input < layer->input_count; input++) {
        add_input(layer, recipe, input, &layer->inputs[0]);
        int64_t *size = &layer->inputs[input].size[layer->axis];
        if (recipe->genes[GENE_SHUFFLE] && layer->axis < layer->inputs[input].rank)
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

static LayerMode mode_of(const Layer *layer, int64_t gene)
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
    return count ? of_kind[layer->kind].modes[gene % count] : MODE_NONE;
}

static Activation activation_of(int64_t gene)
{
    static const float parameters[ACT_COUNT][2] = {
        [ACT_LEAKY] = {0.1F},        [ACT_CLAMP] = {-1, 2},     [ACT_ELU] = {1.5F},
        [ACT_SELU] = {1.67F, 1.05F}, [ACT_LINEAR] = {-0.5F, 1}, [ACT_HARD_SIGMOID] = {0.2F, 0.5F},
    };
    return (Activation){(ActivationFunction)gene, parameters[gene][0], parameters[gene][1]};
}

static void set_particulars(Layer *layer, const Recipe *recipe)
{
    const int64_t *genes = recipe->genes;
    Random shuffle = {(uint64_t)genes[GENE_SHUFFLE]};
    int64_t rank = layer->inputs[0].rank;
    if (layer->kind == KIND_CONCAT || layer->kind == KIND_ARG_MAX_MIN)
        layer->axis = (Axis)((AXIS_F + genes[GENE_AXES]) % rank);
    if (layer_has_weights(layer)) {
        set_weights(layer, recipe);
    } else if (layer->kind == KIND_POOL) {
        layer->ceil_mode = genes[GENE_CEIL];
        set_window(layer, recipe);
    } else if (layer->kind == KIND_SOFTMAX && genes[GENE_AXES] % BIT(rank)) {
        layer->axes = (uint32_t)(genes[GENE_AXES] % BIT(rank));
    } else if (layer->kind == KIND_LRN) {
        layer->lrn.size = 1 + genes[GENE_COUNTED];
        if (genes[GENE_SHUFFLE] % 2)
            layer->lrn = (__typeof__(layer->lrn)){layer->lrn.size, 0.02F, 0.6F, 2};
    } else if (layer->kind == KIND_ELTWISE) {
        set_eltwise(layer, recipe);
    } else if (layer->kind == KIND_CONCAT) {
        set_concat(layer, recipe, &shuffle);
    } else if (layer->kind == KIND_ARG_MAX_MIN) {
        layer->top_k = min_i64(1 + genes[GENE_COUNTED], layer->inputs[0].size[layer->axis]);
    } else if (layer->kind == KIND_PERMUTE) {
        shuffle_axes(layer, &shuffle);
    } else if (layer->kind == KIND_RESHAPE) {
        deal_shape(layer, &shuffle);
    }
}

// A conv_eltwise's second input follows the output, once that has its shape.
static void set_residual(Layer *layer, const Recipe *recipe)
{
    layer->in_place = recipe->genes[GENE_IN_PLACE];
    if (layer->in_place) {
        layer->inputs[1] = layer->output;
        return;
    }
    add_input(layer, recipe, 1, &layer->output);
    layer->stride2 = sizes_at(recipe, GENE_STRIDE2);
    spread(&layer->inputs[1], layer->stride2);
}

bool recipe_make_layer(const Recipe *recipe, Layer *layer)
{
    const int64_t *genes = recipe->genes;
    layer_init(layer, (LayerKind)genes[GENE_KIND]);
    layer->mode = mode_of(layer, genes[GENE_MODE]);
    layer->activation = activation_of(genes[GENE_ACTIVATION]);

    Tensor *input = &layer->inputs[0], *output = &layer->output;
    Pair plane = sizes_at(recipe, GENE_PLANE);
    *input = (Tensor){.type = (DataType)genes[GENE_TYPE],
                      .size = {1 + genes[GENE_BATCH], 1 + genes[GENE_FEATURES], plane.y, plane.x}};
    set_storage(input, recipe, (Layout)genes[GENE_LAYOUT], GENE_INPUT_PADDING);

    output->type = genes[GENE_OUTPUT_TYPE] ? (DataType)(genes[GENE_OUTPUT_TYPE] - 1) : input->type;
    Layout usual = layer->kind == KIND_FC && input->rank == 4 ? LAYOUT_BF : input->layout;
    set_storage(output, recipe,
                genes[GENE_OUTPUT_LAYOUT] ? (Layout)(genes[GENE_OUTPUT_LAYOUT] - 1) : usual,
                GENE_OUTPUT_PADDING);
    set_particulars(layer, recipe);

    Error ignored;
    if (!layer_complete(layer, &ignored))
        return false;
    if (layer->kind != KIND_CONV_ELTWISE)
        return true;
    set_residual(layer, recipe);
    return layer_complete(layer, &ignored);
}
