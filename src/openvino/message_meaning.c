#include "openvino/message_meaning.h"

#include "layer/features.h"
#include "layer/identity.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *names;   // of primitives, and of the operations that become them
    const char *omitted; // what the key doesn't hold
    LayerKind kind;
    bool has_defaults; // which can stand in for that
} kinds[] = {
    {" convolution groupconvolution ", "bias and activation", KIND_CONV, true},
    {" fully_connected fullyconnected ", "bias and activation", KIND_FC, true},
    {" reorder convert result ", NULL, KIND_REORDER, true},
    {" concatenation concat ", NULL, KIND_CONCAT, true},
    {" activation relu sigmoid tanh clamp elu gelu swish hswish ", "function", KIND_ACTIVATION,
     true},
    {" eltwise add subtract multiply divide maximum minimum ", "mode", KIND_ELTWISE, true},
    {" softmax ", "axis", KIND_SOFTMAX, true},
    {" pooling maxpool avgpool ", "window", KIND_POOL},
    {" lrn ", "window", KIND_LRN},
    {" permute transpose ", "order", KIND_PERMUTE},
    {" arg_max_min topk ", "axis", KIND_ARG_MAX_MIN},
};

static int find_kind(const char *primitive)
{
    char *word = xasprintf(" %s ", primitive);
    int found = -1;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        found = strcasestr(kinds[i].names, word) ? (int)i : found;
    free(word);
    return found;
}

// Our own keys name their kind after the tensors. A concatenation's axis is the one that fits.
static bool parse_as(LayerKind kind, const char *key, Layer *layer, Error *error)
{
    if (kind == KIND_CONV)
        return identity_parse_key("CONVOLUTION", key, layer, error);
    bool ok = false;
    for (Axis axis = 0; axis < (kind == KIND_CONCAT ? AXIS_COUNT : 1) && !ok; axis++) {
        char *whole = kind == KIND_CONCAT
                          ? xasprintf("%s;concat;axis=%s", key, axis_names.names[axis])
                          : xasprintf("%s;%s", key, kind_names.names[kind]);
        ok = identity_parse_key(NULL, whole, layer, error);
        free(whole);
    }
    return ok;
}

static void find_layer(const OvErrorMessage *message, OvMessageMeaning *meaning)
{
    const char *primitive = message->primitive;
    // Only a convolution's key has a window after its tensors.
    if (!*primitive && message->key && strstr(message->key, "_1;"))
        primitive = identity_parse_key("CONVOLUTION", message->key, &meaning->layer, &(Error){0})
                        ? "convolution"
                        : "";
    int row = find_kind(primitive);
    meaning->kind = row >= 0 ? kind_names.names[kinds[row].kind] : *primitive ? primitive : NULL;
    Error error;
    if (!message->key)
        return;
    if (!meaning->kind)
        error_set(&error, ERROR_INPUT,
                  "these lines don't name the kind; give those before them too");
    else if (row < 0)
        error_set(&error, ERROR_INPUT, "tunescope has no kind of layer for %s", primitive);
    else if (!kinds[row].has_defaults)
        error_set(&error, ERROR_INPUT, "the message omits the %s", kinds[row].omitted);
    else
        meaning->has_layer = parse_as(kinds[row].kind, message->key, &meaning->layer, &error);
    if (!meaning->has_layer)
        strings_printf(&meaning->notes, "No candidates are listed: %s.", error.message);
    else if (kinds[row].omitted)
        strings_printf(&meaning->notes, "The message omits the %s, so the layer has the default.",
                       kinds[row].omitted);
}

char *openvino_message_role(const OvErrorMessage *message, const OvTensor *tensor)
{
    return tensor == vector_last(&message->tensors) ? xstrdup("output")
           : message->tensors.count == 2
               ? xstrdup("input")
               : xasprintf("input %td", tensor - message->tensors.items + 1);
}

// Keeps the first reason for each.
static void require(OvMessageMeaning *meaning, const char *name, char *why)
{
    vector_each (known, &meaning->requirements) {
        if (strcmp(known->name, name) == 0) {
            free(why);
            return;
        }
    }
    vector_push(&meaning->requirements, (OvRequirement){name, why});
}

// The tensors may have ranks and types that no layer of ours has.
static void require_for_tensor(const OvErrorMessage *message, const OvTensor *tensor,
                               OvMessageMeaning *meaning)
{
    const char *const *features = feature_names.names;
    const OvTensor *output = vector_last(&message->tensors);
    char *role = openvino_message_role(message, tensor);
    int64_t batch = tensor->rank ? tensor->size[openvino_tensor_place(tensor, 0)] : 1;
    if (batch > 1 && (tensor != output || message->tensors.count == 1))
        require(meaning, features[FEATURE_BATCHING],
                xasprintf("the %s has a batch of %" PRId64, role, batch));
    for (int i = 0; i < tensor->rank; i++) {
        if (i + 1 < tensor->rank && (tensor->before[i] || tensor->after[i]))
            require(meaning, features[FEATURE_PITCHES], xasprintf("the %s is padded", role));
        if (tensor->before[i])
            require(meaning, features[FEATURE_OFFSET],
                    xasprintf("the %s is padded before its start", role));
        if (!tensor->size[i])
            require(meaning, "dynamic_shapes", xasprintf("a size of the %s is open", role));
    }
    if (strcmp(tensor->type, output->type) != 0)
        require(meaning, features[FEATURE_DIFFERENT_TYPES],
                xasprintf("the %s is %s and the output is %s", role, tensor->type, output->type));
    if (strcmp(tensor->type, "F16") == 0)
        require(meaning, "fp16", xasprintf("the %s is F16, so the device needs cl_khr_fp16", role));
    free(role);
}

static void note_causes(const OvErrorMessage *message, OvMessageMeaning *meaning)
{
    if (message->failure == OV_NO_LAYOUT)
        strings_printf(&meaning->notes,
                       "The plugin has this operation for %s in no layout, so it never came to "
                       "choosing a kernel. Give the node another type in the model.",
                       message->tensors.items[0].type);
    bool is_reorder = meaning->kind && strcmp(meaning->kind, kind_names.names[KIND_REORDER]) == 0;
    vector_each (requirement, &meaning->requirements)
        if (is_reorder && message->key && strcmp(requirement->name, "fp16") == 0)
            strings_add(&meaning->notes,
                        "A reorder with F16 usually fails because the GPU lacks cl_khr_fp16, as "
                        "NVIDIA's do: look for it in clinfo's output.");
    if (message->others)
        strings_printf(&meaning->notes, "This is the first of %zu such messages.",
                       message->others + 1);
}

OvMessageMeaning openvino_message_meaning(const OvErrorMessage *message)
{
    OvMessageMeaning meaning = {0};
    find_layer(message, &meaning);
    vector_each (tensor, &message->tensors)
        require_for_tensor(message, tensor, &meaning);
    // Those before come from the tensors, or from the bias, which the message omits.
    for (Feature feature = FEATURE_DILATION; feature < FEATURE_COUNT && meaning.has_layer;
         feature++) {
        Text why = {0};
        if (features_require(&meaning.layer, true, feature, &why))
            require(&meaning, feature_names.names[feature], text_take(&why));
    }
    note_causes(message, &meaning);
    return meaning;
}

void openvino_meaning_free(OvMessageMeaning *meaning)
{
    vector_each (requirement, &meaning->requirements)
        free(requirement->why);
    vector_free(&meaning->requirements);
    strings_free(&meaning->notes);
}
