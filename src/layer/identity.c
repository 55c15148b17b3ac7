// The parameter text and its hash.
#include "layer/identity.h"

#include "base/hash.h"
#include "layer/kind.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

static const char *const types[] = {"F32", "F16", "INT8", "UINT8", "INT32"};

const Names identity_type_names = NAMES("type", types);

void identity_spell_layout(Layout layout, bool for_hash, char spelling[LAYOUT_SPELLING_BYTES])
{
    const char *name = for_hash && layout == LAYOUT_FSV16 ? "bfyx_f16" : layout_names.names[layout];
    // The x of "2x3" stays small.
    for (size_t i = 0; i == 0 || name[i - 1]; i++)
        spelling[i] = text_starts_with(name + i, "x3") ? 'x' : (char)toupper(name[i]);
}

const char *identity_kind(const Layer *layer)
{
    const KindInfo *info = kind_of(layer);
    return layer->transposed && info->transposed_section ? info->transposed_section : info->section;
}

void identity_append_activation(const Activation *activation, Text *text)
{
    static const char *const functions[ACT_COUNT] = {
        "NONE",      "RELU",     "RELU_NEGATIVE_SLOPE",
        "CLAMP",     "LOGISTIC", "HYPERBOLIC_TAN",
        "ELU",       "SELU",     "HARD_SIGMOID",
        "HSWISH",    "SWISH",    "GELU",
        "SOFTPLUS",  "ABS",      "LINEAR",
        "GELU_TANH",
    };
    text_printf(text, "m%g_n%g_%s", activation->m, activation->n, functions[activation->function]);
}

// The old spelling divides the size in f, but not the pitches.
static void append_tensor(const Tensor *tensor, int64_t feature_divisor, Text *text)
{
    char layout[LAYOUT_SPELLING_BYTES];
    identity_spell_layout(tensor->layout, true, layout);
    text_printf(text, "%s_%s_", types[tensor->type], layout);
    int64_t pitch = 1;
    for (int i = 0; i < layout_rank(tensor->layout); i++) {
        Axis axis = layout_axes(tensor->layout)[i];
        int64_t size = tensor->size[axis], before = tensor->before[axis],
                after = tensor->after[axis];
        text_printf(text, "d%d_v%" PRId64 "_p%" PRId64 "_%" PRId64 "_%" PRId64 "_", i,
                    axis == AXIS_F ? size / feature_divisor : size, pitch, before, after);
        pitch *= before + size + after;
    }
}

static char *spell(const Layer *layer, int64_t feature_divisor, int64_t bias_divisor, int64_t split)
{
    Text text = {0};
    text_printf(&text, "%s_", identity_kind(layer));
    identity_append_activation(&layer->activation, &text);
    text_append(&text, "_");
    for (int i = 0; i < layer->input_count; i++) {
        append_tensor(&layer->inputs[i], feature_divisor, &text);
        text_append(&text, "_");
    }
    append_tensor(&layer->output, feature_divisor, &text);
    if (!layer_is_convolution(layer))
        return text_take(&text);
    if (layer->bias == BIAS_NONE)
        text_append(&text, "_no_bias");
    else
        text_printf(&text, "_bias_%" PRId64, layer_bias_count(layer) / bias_divisor);
    const Window *window = &layer->window;
    const Pair pairs[] = {window->size, window->stride, window->dilation, window->pad_before};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        text_printf(&text, "_%" PRId64 "_%" PRId64, pairs[i].x, pairs[i].y);
    text_printf(&text, "_%" PRId64, split);
    return text_take(&text);
}

char *identity_params(const Layer *layer)
{
    return spell(layer, 1, 1, layer->split);
}

uint64_t identity_hash(const Layer *layer)
{
    SCOPED char *params = identity_params(layer);
    return hash_string(HASH_START, params);
}

char *identity_old_params(const Layer *layer)
{
    if (layer->kind != KIND_CONV || layer->groups == 1)
        return NULL;
    if (!features_require(layer, true, FEATURE_DEPTHWISE, NULL))
        return spell(layer, layer->groups, layer->groups, layer->groups);
    return layer->bias == BIAS_NONE ? NULL : spell(layer, 1, layer->groups, layer->split);
}
