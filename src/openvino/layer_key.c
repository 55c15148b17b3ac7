#include "openvino/layer_internal.h"

#include "base/hash.h"
#include "openvino/kernel_source.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// 0 for a macro that is missing, or is an expression of the sizes at run time.
static int64_t number_of(const char *value)
{
    char *end;
    int64_t number = value ? strtoll(value, &end, 10) : 0;
    return value && !*end ? number : 0;
}

// From "(size_t []){ 1,18,324, }".
static bool read_list(const char *value, int rank, int64_t *numbers)
{
    const char *at = value ? strchr(value, '{') : NULL;
    for (int i = 0; at && i < rank; i++, at = strchr(at + 1, ','))
        numbers[i] = strtoll(at + 1, NULL, 10);
    return value;
}

static void read_type(const char *value, OvTensor *tensor)
{
    static const char *const types[][2] = {
        {"half", "F16"},    {"float", "F32"},   {"char", "INT8"},
        {"uchar", "UINT8"}, {"short", "INT16"}, {"int", "INT32"},
        {"uint", "UINT32"}, {"long", "INT64"},  {"ushort", "UINT16"}};
    snprintf(tensor->type, sizeof tensor->type, "%s", value);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(value, types[i][0]) == 0)
            snprintf(tensor->type, sizeof tensor->type, "%s", types[i][1]);
}

static void set_plain_pitches(OvTensor *tensor)
{
    uint64_t pitch = 1;
    for (int i = 0; i < tensor->rank; i++) {
        tensor->pitch[i] = (int64_t)pitch;
        pitch *=
            (uint64_t)tensor->size[i] + (uint64_t)tensor->before[i] + (uint64_t)tensor->after[i];
    }
}

// A tensor with open sizes has no list of them, and its layout has x innermost.
static void read_open_sizes(const Strings *macros, const char *name, OvTensor *tensor)
{
    static const char axes[] = "XYZWUV";
    int spatial = tensor->rank - 2;
    for (int i = 0; i < spatial && axes[i]; i++)
        tensor->size[i] = number_of(macros_find(macros, "%s_SIZE_%c", name, axes[i]));
    tensor->size[spatial] = number_of(macros_find(macros, "%s_FEATURE_NUM", name));
    tensor->size[spatial + 1] = number_of(macros_find(macros, "%s_BATCH_NUM", name));
    set_plain_pitches(tensor);
}

OvTensor layer_key_tensor(const Strings *macros, const char *name)
{
    OvTensor tensor = {0};
    int64_t rank = number_of(macros_find(macros, "%s_DIMS", name));
    const char *type = macros_find(macros, "%s_TYPE", name);
    if (!type || rank < 2 || rank > OV_MOST_RANK)
        return tensor;
    tensor.rank = (int)rank;
    read_type(type, &tensor);
    char prefix[32];
    int length = snprintf(prefix, sizeof prefix, "%s_LAYOUT_", name);
    vector_each (macro, macros)
        if (!*tensor.layout && text_starts_with(*macro, prefix))
            snprintf(tensor.layout, sizeof tensor.layout, "%.*s",
                     (int)strcspn(*macro + length, " "), *macro + length);
    read_list(macros_find(macros, "%s_PAD_BEFORE", name), tensor.rank, tensor.before);
    read_list(macros_find(macros, "%s_PAD_AFTER", name), tensor.rank, tensor.after);
    read_list(macros_find(macros, "%s_PITCHES", name), tensor.rank, tensor.pitch);
    if (!read_list(macros_find(macros, "%s_SIZES_DATA", name), tensor.rank, tensor.size))
        read_open_sizes(macros, name, &tensor);
    return tensor;
}

// Its name ends in the layer's, to which OpenVINO may have added "/sink_port_0" or the like.
static bool reorders_input_of(const OvLayer *reorder, const OvLayer *layer)
{
    static const char mark[] = "_reorder_fullyconnected:";
    const char *name = strstr(reorder->name, mark);
    return name && text_starts_with(layer->name, name += strlen(mark)) &&
           strchr("/.", layer->name[strlen(name)]);
}

// Some fully connected kernels have their input reordered, after the lookup. The key has the input
// as it was, which is yxfb after a layer that writes that, and else bfyx.
void layer_key_undo_reorder(OvLayer *layer, const OvLayer *earlier, size_t count)
{
    OvTensor *input = &layer->input;
    const OvLayer *reorder = NULL;
    int64_t batch = number_of(macros_find(&layer->macros, "INPUT0_BATCH_NUM"));
    int64_t features = number_of(macros_find(&layer->macros, "INPUT0_FEATURE_NUM"));
    for (size_t i = 0; i < count; i++)
        if (reorders_input_of(&earlier[i], layer))
            reorder = &earlier[i];
    if (!reorder && input->rank != 2)
        return;
    // From yxfb to fb nothing moves, so that reorder is never launched.
    bool is_yxfb = reorder ? strcmp(reorder->input.layout, "YXFB") == 0
                           : strcmp(input->layout, "FB") == 0 && batch > 1;
    OvTensor original = is_yxfb ? (OvTensor){.layout = "YXFB", 4, {batch, features, 1, 1}}
                                : (OvTensor){.layout = "BFYX", 4, {1, 1, features, batch}};
    memcpy(original.type, input->type, sizeof original.type);
    set_plain_pitches(&original);
    *input = original;
}

static const char *const window_macros[] = {"FILTER", "STRIDE", "DILATION", "PADDING"};

static int64_t window_size(const OvLayer *layer, size_t part, char axis)
{
    return number_of(macros_find(&layer->macros, "%s_SIZE_%c", window_macros[part], axis));
}

static bool is_convolution(const OvLayer *layer)
{
    return strcmp(layer->kind, "CONVOLUTION") == 0;
}

// The inputs, of which a deformable convolution has three, and then the output.
static void append_tensors(const OvLayer *layer, void (*append)(const OvTensor *, Text *),
                           Text *text)
{
    static const char *const names[] = {"INPUT1", "INPUT2", "OUTPUT"};
    append(&layer->input, text);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        OvTensor tensor = layer_key_tensor(&layer->macros, names[i]);
        if (tensor.rank)
            append(&tensor, text);
    }
}

static void append_key_tensor(const OvTensor *tensor, Text *key)
{
    text_separate(key, ";");
    text_printf(key, "%s_%s", tensor->type, tensor->layout);
    for (int i = 0; i < tensor->rank; i++)
        text_printf(key, "_v%" PRId64 "_p%" PRId64 "_%" PRId64, tensor->size[i], tensor->before[i],
                    tensor->after[i]);
}

char *layer_key_text(const OvLayer *layer)
{
    Text key = {0};
    append_tensors(layer, append_key_tensor, &key);
    if (!is_convolution(layer))
        return text_take(&key);
    for (size_t i = 0; i < COUNT_OF(window_macros); i++)
        text_printf(&key, ";%" PRId64 "_%" PRId64 "_%" PRId64, window_size(layer, i, 'X'),
                    window_size(layer, i, 'Y'), window_size(layer, i, 'Z'));
    text_printf(&key, ";1;%" PRId64, number_of(macros_find(&layer->macros, "FILTER_GROUPS_NUM")));
    return text_take(&key);
}

// The source has an activation's formula, but not its name. The first row that fits is it.
static const char *activation_name(const char *formula)
{
    static const struct {
        const char *name, *parts[2];
    } rows[] = {
        {"GELU", {"erf("}},
        {"GELU_TANH", {"tanh(", "0.044715"}},
        {"RELU_NEGATIVE_SLOPE", {"isinf("}},
        {"ELU", {"exp(", "MIN_FUNC"}},
        {"HSWISH", {"(input * ", "input + 3."}},
        {"HSIGMOID", {"input + 3."}},
        {"SOFTPLUS", {"log(", "exp("}},
        {"MISH", {"exp(", " + 2."}},
        {"SWISH", {"(input / ", "exp("}},
        {"LOGISTIC", {"VAL_ONE / ", "exp("}},
        {"HARD_SIGMOID", {"MIN_FUNC", "VAL_ONE"}},
        {"CLAMP", {"MIN_FUNC", "MAX_FUNC"}},
        {"RELU", {"MAX_FUNC", "VAL_ZERO"}},
        {"HYPERBOLIC_TAN", {"(tanh(input))"}},
        {"EXP", {"(exp(input))"}},
        {"ABS", {"(fabs(input))"}},
        {"SQRT", {"(sqrt(input))"}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (strstr(formula, rows[i].parts[0]) &&
            (!rows[i].parts[1] || strstr(formula, rows[i].parts[1])))
            return rows[i].name;
    return NULL;
}

// The number in the text's first "as_float(0x3f000000)", or in a later one.
static double activation_parameter(const char *text, int skipped)
{
    static const char mark[] = "as_float(";
    const char *at = text ? strstr(text, mark) : NULL;
    for (; at && skipped > 0; skipped--)
        at = strstr(at + 1, mark);
    uint32_t bits = at ? (uint32_t)strtoul(at + strlen(mark), NULL, 16) : 0;
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

// The value of the first macro that starts so and has that in its value, or NULL.
static const char *find_starting(const Strings *macros, const char *prefix, const char *part)
{
    vector_each (macro, macros) {
        const char *value = *macro + strcspn(*macro, " ");
        if (text_starts_with(*macro, prefix) && strstr(value, part))
            return value;
    }
    return NULL;
}

// The layer's own activation, or else the first fused operation if that is one.
static bool append_activation(const Strings *macros, Text *text)
{
    const char *formula = macros_find(macros, "ACTIVATION_FUNC_0");
    double m = activation_parameter(macros_find(macros, "NL_M_0"), 0);
    double n = activation_parameter(macros_find(macros, "NL_N_0"), 0);
    const char *call = find_starting(macros, "FUSED_OP0_ACTION", "ACTIVATION_FUNC_FUSED_OP0");
    if (!formula && call) {
        formula = find_starting(macros, "ACTIVATION_FUNC_FUSED_OP0", "input");
        m = activation_parameter(call, 0);
        n = activation_parameter(call, 1);
    }
    const char *name = formula ? activation_name(formula) : "NONE";
    text_printf(text, "m%g_n%g_%s", m, n, name ? name : "");
    return name;
}

static void append_hash_tensor(const OvTensor *tensor, Text *text)
{
    const char *layout = strcmp(tensor->layout, "B_FS_YX_FSV16") == 0    ? "BFYX_F16"
                         : strcmp(tensor->layout, "B_FS_ZYX_FSV16") == 0 ? "BFZYX_F16"
                                                                         : tensor->layout;
    text_printf(text, "_%s_%s_", tensor->type, layout);
    for (int i = 0; i < tensor->rank; i++)
        text_printf(text, "d%d_v%" PRId64 "_p%" PRId64 "_%" PRId64 "_%" PRId64 "_", i,
                    tensor->size[i], tensor->pitch[i], tensor->before[i], tensor->after[i]);
}

char *layer_key_hash(const OvLayer *layer)
{
    SCOPED Text text = {0};
    text_printf(&text, "%s_", layer->kind);
    bool known = append_activation(&layer->macros, &text);
    append_tensors(layer, append_hash_tensor, &text);
    if (is_convolution(layer)) {
        if (number_of(macros_find(&layer->macros, "BIAS_TERM")))
            text_printf(&text, "_bias_%" PRId64,
                        number_of(macros_find(&layer->macros, "BIAS_LENGTH")));
        else
            text_append(&text, "_no_bias");
        for (size_t i = 0; i < COUNT_OF(window_macros); i++)
            text_printf(&text, "_%" PRId64 "_%" PRId64, window_size(layer, i, 'X'),
                        window_size(layer, i, 'Y'));
        text_append(&text, "_1");
    }
    return known ? xasprintf("%" PRIu64, hash_string(HASH_START, text.data)) : NULL;
}
