#include "cache/decode/traits.h"

#include "layer/identity.h"

#include <string.h>

// So that no pitch in a combination of values overflows.
enum { MOST_SIZE = 1 << 15, MOST_FEATURES = 1 << 18, MOST_BATCH = 1 << 10 };

static FeatureRange features_of_tensor(const Tensor *tensor)
{
    return (FeatureRange){tensor->size[AXIS_F], tensor->before[AXIS_F], tensor->after[AXIS_F]};
}

static BufferPadding margin_of(const Tensor *tensor)
{
    return (BufferPadding){{tensor->before[AXIS_Y], tensor->before[AXIS_X]},
                           {tensor->after[AXIS_Y], tensor->after[AXIS_X]}};
}

static bool is_modest(const Tensor *tensor)
{
    static const int64_t limits[AXIS_COUNT] = {MOST_BATCH, MOST_FEATURES, MOST_SIZE, MOST_SIZE};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (tensor->before[axis] + tensor->size[axis] + tensor->after[axis] > limits[axis])
            return false;
    return tensor->layout != LAYOUT_ANY;
}

bool traits_of(const Layer *layer, TraitValue values[TRAIT_COUNT])
{
    const Tensor *input = &layer->inputs[0], *output = &layer->output;
    if ((layer->kind != KIND_CONV && layer->kind != KIND_FC) || layer->transposed ||
        !is_modest(input) || !is_modest(output))
        return false;
    memset(values, 0, TRAIT_COUNT * sizeof *values);
    values[TRAIT_SIZE].size = (Pair){input->size[AXIS_Y], input->size[AXIS_X]};
    values[TRAIT_BATCH].batch = input->size[AXIS_B];
    values[TRAIT_FORM].form =
        (TensorForm){input->type, output->type, input->layout, output->layout};
    values[TRAIT_ACTIVATION].activation = layer->activation;
    values[TRAIT_WINDOW].filter.margin = margin_of(input);
    values[TRAIT_IN_FEATURES].features = features_of_tensor(input);
    values[TRAIT_OUT_FEATURES].features = features_of_tensor(output);
    values[TRAIT_OUT_MARGIN].margin = margin_of(output);
    if (layer->kind == KIND_CONV) {
        values[TRAIT_WINDOW].filter.window = layer->window;
        values[TRAIT_BIAS].bias = layer->bias == BIAS_NONE ? BIAS_ABSENT : BIAS_EACH_FEATURE;
    }
    return true;
}

Tensor traits_tensor(Layout layout, int64_t batch, FeatureRange features, Pair size,
                     BufferPadding margin)
{
    return (Tensor){
        .layout = layout,
        .rank = layout_rank(layout),
        .size = {batch, features.count, size.y, size.x},
        .before = {0, features.before, margin.before.y, margin.before.x},
        .after = {0, features.after, margin.after.y, margin.after.x},
    };
}

static int64_t output_extent(int64_t padded, int64_t size, int64_t stride, int64_t dilation)
{
    int64_t room = padded - (size - 1) * dilation - 1;
    return room < 0 ? 0 : room / stride + 1;
}

Pair traits_output_size(Pair size, const Window *window)
{
    if (!window->size.y)
        return (Pair){1, 1};
    return (Pair){output_extent(window->pad_before.y + size.y + window->pad_after.y, window->size.y,
                                window->stride.y, window->dilation.y),
                  output_extent(window->pad_before.x + size.x + window->pad_after.x, window->size.x,
                                window->stride.x, window->dilation.x)};
}

bool traits_to_layer(LayerKind kind, const TraitValue *const values[TRAIT_COUNT], Layer *layer)
{
    const TensorForm *form = &values[TRAIT_FORM]->form;
    const Window *window = &values[TRAIT_WINDOW]->filter.window;
    int64_t batch = values[TRAIT_BATCH]->batch, bias = values[TRAIT_BIAS]->bias;
    Pair size = values[TRAIT_SIZE]->size;
    layer_init(layer, kind);
    layer->inputs[0] = traits_tensor(form->layout, batch, values[TRAIT_IN_FEATURES]->features, size,
                                     values[TRAIT_WINDOW]->filter.margin);
    layer->output =
        traits_tensor(form->out_layout, batch, values[TRAIT_OUT_FEATURES]->features,
                      traits_output_size(size, window), values[TRAIT_OUT_MARGIN]->margin);
    layer->inputs[0].type = form->type;
    layer->output.type = form->out_type;
    layer->activation = values[TRAIT_ACTIVATION]->activation;
    if (kind == KIND_CONV)
        layer->window = *window;
    if (bias == BIAS_ABSENT)
        layer->bias = BIAS_NONE;
    if (bias > 0)
        layer->groups = layer->output.size[AXIS_F] / bias;
    return layer->groups > 0 && layer_complete(layer, IGNORE_ERROR);
}

void short_text_add_form(ShortText *buffer, DataType type, Layout layout)
{
    short_text_add(buffer, identity_type_names.names[type]);
    short_text_add(buffer, "_");
    char spelling[LAYOUT_SPELLING_BYTES];
    identity_spell_layout(layout, true, spelling);
    short_text_add(buffer, spelling);
    short_text_add(buffer, "_");
}

size_t short_text_add_dimensions(ShortText *buffer, const Tensor *tensor)
{
    const Axis *axes = layout_axes(tensor->layout);
    size_t features_start = 0;
    int64_t pitch = 1;
    for (int64_t i = 0; i < tensor->rank; i++) {
        Axis axis = axes[i];
        short_text_add(buffer, "d");
        short_text_add_number(buffer, i, "_v");
        if (axis == AXIS_F)
            features_start = buffer->length;
        short_text_add_number(buffer, tensor->size[axis], "_p");
        short_text_add_number(buffer, pitch, "_");
        short_text_add_number(buffer, tensor->before[axis], "_");
        short_text_add_number(buffer, tensor->after[axis], "_");
        pitch = (int64_t)((uint64_t)pitch * (uint64_t)(tensor->before[axis] + tensor->size[axis] +
                                                       tensor->after[axis]));
    }
    return features_start;
}
