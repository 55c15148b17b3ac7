#include "model/read/ir_translate.h"

#include <string.h>

typedef struct {
    const char *type, *operation;
    const char *inputs;            // the port that each input takes, or - for none; NULL keeps them
    const char *attribute, *value; // one that the type implies
} Translation;

// A type that isn't here keeps its name.
static const Translation translations[] = {
    {"BatchNormInference", "BatchNormalization"},
    {"Broadcast", "Expand"},
    {"Clamp", "Clip"},
    {"Convert", "Cast"},
    {"Convolution", "Conv"},
    {"ConvolutionBackpropData", "ConvTranspose", "01-2"},
    {"GroupConvolution", "Conv"},
    {"GroupConvolutionBackpropData", "ConvTranspose", "01-2"},
    {"AvgPool", "AveragePool"},
    {"Ceiling", "Ceil"},
    {"Divide", "Div", NULL, "m_pythondiv", "1"},
    {"FloorMod", "Mod"},
    {"HSigmoid", "HardSigmoid", NULL, "alpha", "0.16666667"},
    {"HSwish", "HardSwish"},
    {"ConvertLike", "CastLike"},
    {"GreaterEqual", "GreaterOrEqual"},
    {"LessEqual", "LessOrEqual"},
    {"LogicalAnd", "And"},
    {"LogicalNot", "Not"},
    {"LogicalOr", "Or"},
    {"LogicalXor", "Xor"},
    {"ReduceLogicalAnd", "ReduceMin"},
    {"ReduceLogicalOr", "ReduceMax"},
    {"ScatterElementsUpdate", "ScatterElements"},
    {"ScatterNDUpdate", "ScatterND"},
    {"LogSoftmax", "LogSoftmax", NULL, "axis", "1"},
    {"Maximum", "Max"},
    {"Minimum", "Min"},
    {"Mod", "Mod", NULL, "fmod", "1"},
    {"Multiply", "Mul"},
    {"Negative", "Neg"},
    {"Pad", "PadSides"},
    {"Power", "Pow"},
    {"PReLU", "PRelu"},
    {"ReLU", "Relu"},
    {"Select", "Where"},
    {"ShapeOf", "Shape"},
    {"Slice", "Slice", "01243"},
    {"SoftMax", "Softmax", NULL, "axis", "1"},
    {"SoftPlus", "Softplus"},
    {"SoftSign", "Softsign"},
    {"Split", "Split", "0-1"},
    {"Subtract", "Sub"},
    {"VariadicSplit", "Split", "021"},
};

static const struct {
    const char *name, *renamed;
    bool negated;
} attribute_names[] = {
    {"approximation_mode", "approximate"},
    {"block_size", "blocksize"},
    {"cube_coeff", "cubic_coeff_a"},
    {"destination_type", "to"},
    {"exclude-pad", "count_include_pad", true},
    {"exclude_pad", "count_include_pad", true},
    {"keep_dims", "keepdims"},
    {"kernel", "kernel_shape"},
    {"num_splits", "num_outputs"},
    {"output_type", "to"},
    {"pad_mode", "mode"},
    {"special_zero", "allowzero", true},
    {"transpose_a", "transA"},
    {"transpose_b", "transB"},
};

Element ir_element(const char *name)
{
    static const char *const spellings[] = {"f32", "f16", "bf16", "f64", "i8",  "u8",     "i16",
                                            "u16", "i32", "u32",  "i64", "u64", "boolean"};
    static const Names names = NAMES("element type", spellings);
    int position = names_find(&names, name);
    return position < 0 ? ELEMENT_OTHER : (Element)position;
}

static bool parse_numbers(const char *text, Pool *pool, Array *numbers)
{
    size_t count = *text != '\0';
    for (const char *c = text; *c; c++)
        count += *c == ',';
    *numbers = array_list(pool, count, !strpbrk(text, ".eEn"));
    for (size_t i = 0; i < count; i++) {
        char *end;
        array_set_real(numbers, (int64_t)i, strtod(text, &end));
        if (end == text || end[strspn(end, " ")] != (i + 1 < count ? ',' : '\0'))
            return false;
        text = end + strspn(end, " ") + 1;
    }
    return true;
}

// The number that a word stands for, or -1.
static int word_value(const char *name, const char *text)
{
    if (strcmp(name, "to") == 0)
        return (int)ir_element(text);
    return strcasecmp(text, "true") == 0 ? 1 : strcasecmp(text, "false") == 0 ? 0 : -1;
}

// Whether the attribute only says what ONNX's operator does anyway.
static bool goes_without_saying(const char *name, const char *text)
{
    return strcmp(name, "auto_broadcast") == 0 &&
           (strcasecmp(text, "numpy") == 0 || strcasecmp(text, "none") == 0);
}

void ir_add_attribute(Node *node, Pool *pool, const char *name, const char *text)
{
    if (goes_without_saying(name, text))
        return;
    bool negated = false;
    for (size_t i = 0; i < COUNT_OF(attribute_names); i++) {
        if (strcmp(name, attribute_names[i].name) == 0) {
            name = attribute_names[i].renamed;
            negated = attribute_names[i].negated;
        }
    }
    Array numbers;
    if (word_value(name, text) >= 0) {
        numbers = array_list(pool, 1, true);
        array_set_integer(&numbers, 0, word_value(name, text));
    } else if (!parse_numbers(text, pool, &numbers)) {
        node_add_text(node, name, text, strlen(text));
        return;
    }
    if (negated && array_count(&numbers))
        array_set_integer(&numbers, 0, !array_integer(&numbers, 0));
    node_add_numbers(node, name, &numbers);
}

static void reorder_inputs(Node *node, const char *ports)
{
    Positions inputs = {0};
    for (; *ports; ports++) {
        size_t port = (size_t)(*ports - '0');
        bool connected = *ports != '-' && port < node->inputs.count;
        vector_push(&inputs, connected ? node->inputs.items[port] : NOWHERE);
    }
    vector_free(&node->inputs);
    node->inputs = inputs;
}

void ir_translate(Node *node, const char *version, Pool *pool)
{
    // An extension may have the name of a standard operation, and another meaning.
    if (*version && !text_starts_with(version, "opset")) {
        free(node->operation);
        node->operation = xasprintf("%s.%s", version, node->type);
        return;
    }
    // Only this version is stored with its data after gamma and beta.
    if (strcmp(node->type, "BatchNormInference") == 0 && strcmp(version, "opset1") == 0)
        reorder_inputs(node, "20134");
    // Of two attributes of one name the first counts, so these are defaults.
    if (text_starts_with(node->type, "Reduce")) {
        ir_add_attribute(node, pool, "keepdims", "0");
        ir_add_attribute(node, pool, "noop_with_empty_axes", "1");
    }
    for (const Translation *row = translations; row < translations + COUNT_OF(translations);
         row++) {
        if (strcasecmp(node->type, row->type) != 0)
            continue;
        free(node->operation);
        node->operation = xstrdup(row->operation);
        if (row->inputs)
            reorder_inputs(node, row->inputs);
        if (row->attribute)
            ir_add_attribute(node, pool, row->attribute, row->value);
    }
}
