#include "layer/variants.h"

#include "base/number.h"

#include <string.h>

enum { FIRST_LAYER_FEATURES = 4 };

static const Layout layouts_4d[] = {LAYOUT_BFYX, LAYOUT_BYXF, LAYOUT_FSV16};
static const Layout layouts_2d[] = {LAYOUT_BF, LAYOUT_FB};

// A tensor of another rank than the layout's takes its own plain one.
static void settle(Tensor *tensor, Layout layout)
{
    if (tensor->layout != LAYOUT_ANY)
        return;
    Layout plain = tensor->rank == 2 ? LAYOUT_BF : LAYOUT_BFYX;
    tensor->layout = layout_rank(layout) == tensor->rank ? layout : plain;
}

static bool pad_for_filter(Layer *layer)
{
    Tensor *input = &layer->inputs[0];
    Tensor old = *input;
    const Window *window = &layer->window;
    input->before[AXIS_Y] = max_i64(old.before[AXIS_Y], window->pad_before.y);
    input->before[AXIS_X] = max_i64(old.before[AXIS_X], window->pad_before.x);
    input->after[AXIS_Y] = max_i64(old.after[AXIS_Y], window->pad_after.y);
    input->after[AXIS_X] = max_i64(old.after[AXIS_X], window->pad_after.x);
    Error unused;
    return (memcmp(old.before, input->before, sizeof old.before) != 0 ||
            memcmp(old.after, input->after, sizeof old.after) != 0) &&
           layer_complete(layer, &unused);
}

static void add(const Layer *layer, Layout input, Layout output, Variants *variants)
{
    Layer variant = *layer;
    settle(&variant.output, output);
    for (int i = 0; i < layer->input_count; i++) {
        bool residual = i && layer->kind == KIND_CONV_ELTWISE;
        settle(&variant.inputs[i], residual ? variant.output.layout : input);
    }
    variants->items[variants->count++] = variant;
    if (layer->inputs[0].layout == LAYOUT_ANY && layer_is_convolution(layer) &&
        !layer->transposed && pad_for_filter(&variant))
        variants->items[variants->count++] = variant;
}

void variants_of(const Layer *layer, Variants *variants)
{
    variants->count = 0;
    if (layer_is_concrete(layer)) {
        variants->items[variants->count++] = *layer;
        return;
    }
    const Tensor *input = &layer->inputs[0], *output = &layer->output;
    const Tensor *open = input->layout == LAYOUT_ANY    ? input
                         : output->layout == LAYOUT_ANY ? output
                                                        : NULL;
    for (int i = 1; !open; i++)
        open = layer->inputs[i].layout == LAYOUT_ANY ? &layer->inputs[i] : NULL;
    const Layout *layouts = open->rank == 2 ? layouts_2d : layouts_4d;
    size_t count = open->rank == 2 ? COUNT_OF(layouts_2d) : COUNT_OF(layouts_4d);
    for (size_t i = 0; i < count; i++)
        add(layer, layouts[i], layouts[i], variants);
    if (layer_is_convolution(layer) && input->size[AXIS_F] <= FIRST_LAYER_FEATURES &&
        input->layout == LAYOUT_ANY && output->layout == LAYOUT_ANY)
        for (size_t i = 1; i < count; i++)
            add(layer, LAYOUT_BFYX, layouts[i], variants);
}

char *variant_label(const Layer *variant)
{
    const Tensor *input = &variant->inputs[0];
    bool converts = variant->output.layout != input->layout;
    return xasprintf("%s%s%s%s", layout_names.names[input->layout], converts ? ">" : "",
                     converts ? layout_names.names[variant->output.layout] : "",
                     tensor_padded(input) ? " padded" : "");
}
