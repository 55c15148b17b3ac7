#include "layer/variants.h"

#include "layer/kind.h"

static const Layout layouts_4d[] = {LAYOUT_BFYX, LAYOUT_BYXF, LAYOUT_FSV16};
static const Layout layouts_2d[] = {LAYOUT_BF, LAYOUT_FB};

// A tensor of another rank than the layout's takes its own plain one.
static void fill_layout(Tensor *tensor, Layout layout)
{
    if (tensor->layout != LAYOUT_ANY)
        return;
    Layout plain = tensor->rank == 2 ? LAYOUT_BF : LAYOUT_BFYX;
    tensor->layout = layout_rank(layout) == tensor->rank ? layout : plain;
}

Layer variant_with_layouts(const Layer *layer, Layout input, Layout output)
{
    Layer variant = *layer;
    fill_layout(&variant.output, output);
    for (int i = 0; i < layer->input_count; i++)
        fill_layout(&variant.inputs[i],
                    layer_is_residual(layer, i) ? variant.output.layout : input);
    return variant;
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
        variants->items[variants->count++] = variant_with_layouts(layer, layouts[i], layouts[i]);
    if (kind_of(layer)->add_variants)
        kind_of(layer)->add_variants(layer, variants);
}

char *variant_label(const Layer *variant)
{
    const Tensor *input = &variant->inputs[0];
    bool converts = variant->output.layout != input->layout;
    return xasprintf("%s%s%s%s", layout_names.names[input->layout], converts ? ">" : "",
                     converts ? layout_names.names[variant->output.layout] : "",
                     tensor_padded(input) ? " padded" : "");
}
