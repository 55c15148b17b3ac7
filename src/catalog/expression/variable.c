#include "catalog/expression/variable.h"

#include "layer/features.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>

// Each list gives a variable's name, its value and the names of its values.
// clang-format off
#define PER_AXIS(X, prefix, array) \
    X(prefix "b", (array)[AXIS_B], NULL) X(prefix "f", (array)[AXIS_F], NULL) \
    X(prefix "y", (array)[AXIS_Y], NULL) X(prefix "x", (array)[AXIS_X], NULL)
#define PER_SIDE(X, name, pair) X(name ".y", (pair).y, NULL) X(name ".x", (pair).x, NULL)

#define TENSOR_VARIABLES(X) \
    PER_AXIS(X, "", tensor->size) \
    PER_AXIS(X, "before.", tensor->before) \
    PER_AXIS(X, "after.", tensor->after) \
    PER_AXIS(X, "pitch.", tensor_strides(tensor).pitch) \
    X("padded", tensor_padded(tensor), NULL) \
    X("offset", tensor_strides(tensor).offset, NULL) \
    X("count", tensor_count(tensor), NULL) \
    X("elements", tensor_strides(tensor).elements, NULL) \
    X("type", tensor->type, &type_names) \
    X("layout", tensor->layout, &layout_names) \
    X("bytes", type_bytes(tensor->type), NULL)

#define OTHER_VARIABLES(X) \
    X("kind", layer->kind, &kind_names) \
    X("inputs", layer->input_count, NULL) \
    PER_SIDE(X, "k", layer->window.size) \
    PER_SIDE(X, "stride", layer->window.stride) \
    PER_SIDE(X, "dilation", layer->window.dilation) \
    X("pad.top", layer->window.pad_before.y, NULL) \
    X("pad.left", layer->window.pad_before.x, NULL) \
    X("pad.bottom", layer->window.pad_after.y, NULL) \
    X("pad.right", layer->window.pad_after.x, NULL) \
    X("groups", layer_total_groups(layer), NULL) \
    X("split", layer->split, NULL) \
    X("depthwise", features_require(layer, true, FEATURE_DEPTHWISE, NULL), NULL) \
    X("transposed", layer->transposed, NULL) \
    X("bias", layer->bias != BIAS_NONE, NULL) \
    X("bias.per_output", layer->bias == BIAS_PER_OUTPUT, NULL) \
    X("scaled", layer->scaled, NULL) \
    X("act", layer->activation.function, &activation_names) \
    X("weights.type", layer_weights_type(layer), &type_names) \
    X("weights.bytes", type_bytes(layer_weights_type(layer)), NULL) \
    X("weights.count", layer_weights_count(layer), NULL) \
    X("mode", layer->mode, &mode_names) \
    PER_SIDE(X, "stride2", layer->stride2) \
    X("in_place", layer->in_place, NULL) \
    X("axis", layer->axis, &axis_names) \
    X("axes", layer->axes, NULL) \
    X("lrn.size", layer->lrn.size, NULL) \
    X("top_k", layer->top_k, NULL) \
    PER_AXIS(X, "order.", layer->order) \
    X("device.gpu", device->type == DEVICE_GPU, NULL) \
    X("device.cpu", device->type == DEVICE_CPU, NULL) \
    X("device.compute_units", device->compute_units, NULL) \
    X("device.max_work_group_size", device->max_work_group_size, NULL) \
    X("device.local_memory", device->local_memory_bytes, NULL) \
    X("device.vector_width", device->vector_width, NULL)

#define DESCRIBE(name, value, value_names) {name, value_names},
#define RETURN_IF_NEXT(name, value, value_names) if (position-- == 0) return (int64_t)(value);
// clang-format on

typedef struct {
    const char *name;
    const Names *value_names;
} VariableInfo;

static const VariableInfo tensor_variables[] = {TENSOR_VARIABLES(DESCRIBE)};
static const VariableInfo other_variables[] = {OTHER_VARIABLES(DESCRIBE)};

// Each input's variables come first, then the output's, then the others.
enum {
    PER_TENSOR = COUNT_OF(tensor_variables),
    FIRST_OTHER = (LAYER_MAX_INPUTS + 1) * PER_TENSOR,
    VARIABLE_COUNT = FIRST_OTHER + COUNT_OF(other_variables),
};

const ConstantSet constant_sets[] = {
    {"TYPE", &type_names},      {"LAYOUT", &key_layout_names}, {"KIND", &kind_names},
    {"ACT", &activation_names}, {"MODE", &mode_names},         {0},
};

static const VariableInfo *describe(size_t variable)
{
    return variable < FIRST_OTHER ? &tensor_variables[variable % PER_TENSOR]
                                  : &other_variables[variable - FIRST_OTHER];
}

static const char *names[VARIABLE_COUNT];

static void spell_names(void)
{
    static const char *const tensors[LAYER_MAX_INPUTS + 1] = {
        "input", "input2", "input3", "input4", "input5", "input6", "input7", "input8", "output"};
    static char spelt[FIRST_OTHER][24];
    for (size_t i = 0; i < FIRST_OTHER; i++)
        snprintf(spelt[i], sizeof spelt[i], "%s.%s", tensors[i / PER_TENSOR], describe(i)->name);
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        names[i] = i < FIRST_OTHER ? spelt[i] : describe(i)->name;
}

const Names *variable_names(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static const Names all = NAMES("variable", names);
    pthread_once(&once, spell_names);
    return &all;
}

static int64_t tensor_value(size_t position, const Tensor *tensor)
{
    TENSOR_VARIABLES(RETURN_IF_NEXT)
    return 0;
}

static int64_t other_value(size_t position, const Layer *layer, const Device *device)
{
    OTHER_VARIABLES(RETURN_IF_NEXT)
    return 0;
}

int64_t variable_value(size_t variable, const Layer *layer, const Device *device)
{
    if (variable >= FIRST_OTHER)
        return other_value(variable - FIRST_OTHER, layer, device);
    size_t tensor = variable / PER_TENSOR;
    return tensor_value(variable % PER_TENSOR,
                        tensor < LAYER_MAX_INPUTS ? &layer->inputs[tensor] : &layer->output);
}

const Names *variable_value_names(size_t variable)
{
    return describe(variable)->value_names;
}

bool variable_concerns(size_t variable, const Layer *layer)
{
    size_t tensor = variable / PER_TENSOR;
    return tensor < 2 || tensor >= LAYER_MAX_INPUTS || (int)tensor < layer->input_count;
}

char *macro_name(const char *prefix, const char *name)
{
    char *macro = xasprintf("%s%s%s", prefix, *prefix ? "_" : "", name);
    for (char *at = macro; *at; at++)
        *at = *at == '.' ? '_' : (char)toupper((unsigned char)*at);
    return macro;
}
