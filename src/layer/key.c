// The version_2 key. Convolution and fully connected keys are OpenVINO's. Any other is its tensors,
// then its kind and fields in the layer syntax: "INPUT;OUTPUT;pool;k=3;stride=2".
#include "layer/identity.h"

#include "base/number.h"
#include "layer/kind.h"
#include "layer/quantized.h"
#include "layer/spec.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define malformed(error, ...) error_set(error, ERROR_INPUT, __VA_ARGS__)

enum { CONVOLUTION_PARTS = 6 };

static void append_tensor(const Tensor *tensor, Text *key)
{
    text_separate(key, ";");
    char layout[LAYOUT_SPELLING_BYTES];
    identity_spell_layout(tensor->layout, false, layout);
    text_printf(key, "%s_%s", identity_type_names.names[tensor->type], layout);
    for (int i = 0; i < layout_rank(tensor->layout); i++) {
        Axis axis = layout_axes(tensor->layout)[i];
        text_printf(key, "_v%" PRId64 "_p%" PRId64 "_%" PRId64, tensor->size[axis],
                    tensor->before[axis], tensor->after[axis]);
    }
}

static void append_fields(const Layer *layer, Text *key)
{
    // Layers that differ in bias or activation share a key, unless the activation is all they do.
    Layer plain = *layer;
    plain.bias = layer_has_weights(layer) ? BIAS_PER_FEATURE : BIAS_NONE;
    if (!kind_of(layer)->only_activates)
        plain.activation = (Activation){ACT_NONE};
    text_printf(key, ";%s", kind_names.names[layer->kind]);
    vector_each (field, fields_of(layer->kind)) {
        if (!field->of_tensor && field_is_stated(field, &plain)) {
            text_printf(key, ";%s=", field->name);
            field_format(field, &plain, key);
        }
    }
}

char *identity_key(const Layer *layer)
{
    Text key = {0};
    for (int i = 0; i < layer_data_inputs(layer); i++)
        append_tensor(&layer->inputs[i], &key);
    append_tensor(&layer->output, &key);
    const KindInfo *info = kind_of(layer);
    if (!info->append_openvino_key || !info->append_openvino_key(layer, &key))
        append_fields(layer, &key);
    return text_take(&key);
}

char *identity_old_key(const Layer *layer)
{
    Layer plain = *layer;
    plain.zero_points = layer->transposed ? layer->zero_points : 0;
    Text key = {0};
    SCOPED char *start = identity_key(&plain);
    text_append(&key, start);
    for (size_t i = 0; i < zero_point_names.count; i++)
        if (layer->zero_points & ~plain.zero_points & BIT(i))
            text_printf(&key, ";%s", zero_point_names.names[i]);
    return text_take(&key);
}

// Reads `prefix` and then a number, moving `*at` past both.
static bool take_number(const char **at, const char *prefix, int64_t *number)
{
    size_t length = strlen(prefix);
    if (strncmp(*at, prefix, length) != 0 || !isdigit((unsigned char)(*at)[length]))
        return false;
    char *end;
    *number = strtoll(*at + length, &end, 10);
    *at = end;
    return *number <= INT32_MAX;
}

static bool parse_tensor(char *text, Tensor *tensor, Error *error)
{
    char *layout_name = strchr(text, '_'), *sizes = strstr(text, "_v");
    if (!layout_name || !sizes || layout_name == sizes)
        return malformed(error, "'%s' is not TYPE_LAYOUT followed by sizes", text);
    *layout_name++ = *sizes = '\0';
    int type = names_require(&identity_type_names, text, error);
    if (type >= 0 && strpbrk(layout_name, "Zz"))
        return malformed(error, "%s has more than the 4 dimensions that a layer has", layout_name);
    int layout = type < 0 ? -1 : names_require(&layout_names, layout_name, error);
    if (layout < 0)
        return false;
    if (layout == LAYOUT_ANY || layout_rank((Layout)layout) > AXIS_COUNT)
        return malformed(error, "no key has the layout %s", layout_name);
    *sizes = '_';
    *tensor = (Tensor){(DataType)type, (Layout)layout, layout_rank((Layout)layout), {1, 1, 1, 1}};
    const char *at = sizes;
    bool ok = true;
    for (int i = 0; i < tensor->rank && ok; i++) {
        Axis axis = layout_axes(tensor->layout)[i];
        ok = take_number(&at, "_v", &tensor->size[axis]) &&
             take_number(&at, "_p", &tensor->before[axis]) &&
             take_number(&at, "_", &tensor->after[axis]);
    }
    return (ok && !*at) ||
           malformed(error, "'%s' is not %" PRId64 " dimensions of _v<size>_p<before>_<after>",
                     sizes, tensor->rank);
}

// The key leaves out the padding after: it is the padding before if that gives the key's output
// size, else the least that does.
static int64_t padding_after(int64_t input, int64_t output, int64_t size, int64_t stride,
                             int64_t dilation, int64_t before)
{
    int64_t least = (output - 1) * stride + (size - 1) * dilation + 1 - input - before;
    return before >= least && before < least + stride ? before : max_i64(least, 0);
}

static bool parse_convolution(char **parts, size_t count, Layer *layer, Error *error)
{
    Window *window = &layer->window;
    Pair *pairs[] = {&window->size, &window->stride, &window->dilation, &window->pad_before};
    for (int position; count && (position = names_find(&zero_point_names, *parts)) >= 0;
         parts++, count--)
        layer->zero_points |= BIT(position);
    if (count < CONVOLUTION_PARTS)
        return malformed(error, "a convolution's key has 8 parts, but this has %zu", count + 2);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *at = parts[i];
        int64_t depth;
        if (!take_number(&at, "", &pairs[i]->x) || !take_number(&at, "_", &pairs[i]->y) ||
            !take_number(&at, "_", &depth) || *at)
            return malformed(error, "'%s' is not <x>_<y>_<z>", parts[i]);
        if (depth != (i < 3))
            return malformed(error, "'%s' belongs to a 3-D convolution", parts[i]);
    }
    if (!number_parse_integer(parts[4], 1, INT32_MAX, &layer->split, error) ||
        !number_parse_integer(parts[5], 1, INT32_MAX, &layer->groups, error))
        return error_prefix(error, "split and groups");
    // See identity_old_key.
    for (size_t i = CONVOLUTION_PARTS; i < count; i++) {
        int position = names_require(&zero_point_names, parts[i], error);
        if (position < 0)
            return false;
        layer->zero_points |= BIT(position);
    }
    const int64_t *input = layer->inputs[0].size, *output = layer->output.size;
    window->pad_after.y = padding_after(input[AXIS_Y], output[AXIS_Y], window->size.y,
                                        window->stride.y, window->dilation.y, window->pad_before.y);
    window->pad_after.x = padding_after(input[AXIS_X], output[AXIS_X], window->size.x,
                                        window->stride.x, window->dilation.x, window->pad_before.x);
    return true;
}

static bool parse_field(char *part, Layer *layer, Error *error)
{
    char *value = strchr(part, '=');
    if (value)
        *value++ = '\0';
    vector_each (field, fields_of(layer->kind))
        if (value && *value && !field->of_tensor && !strcmp(field->name, part))
            return field_parse(field, value, layer, error);
    return malformed(error, "'%s' is no parameter of %s", part, kind_names.names[layer->kind]);
}

static bool parse_parts(const Strings *parts, Layer *layer, Error *error)
{
    Tensor tensors[LAYER_MAX_INPUTS + 1];
    size_t count = 0;
    for (; count < parts->count && count < COUNT_OF(tensors) &&
           isupper((unsigned char)parts->items[count][0]);
         count++)
        if (!parse_tensor(parts->items[count], &tensors[count], error))
            return false;
    if (count < 2)
        return malformed(error, "a key starts with its input and output tensors");

    char **rest = parts->items + count;
    size_t rest_count = parts->count - count;
    // OpenVINO's two keys name no kind.
    int named_kind = rest_count ? names_find(&kind_names, rest[0]) : -1;
    layer_init(layer, named_kind >= 0 ? (LayerKind)named_kind : rest_count ? KIND_CONV : KIND_FC);
    layer->input_count = (int)count - 1;
    if (layer->input_count < kind_of(layer)->least_inputs ||
        layer->input_count > kind_of(layer)->most_inputs)
        return malformed(error, "%s can't have %zu tensors", identity_kind(layer), count);
    memcpy(layer->inputs, tensors, (count - 1) * sizeof *tensors);
    layer->output = tensors[count - 1];

    if (named_kind < 0)
        return rest_count == 0 || parse_convolution(rest, rest_count, layer, error);
    for (size_t i = 1; i < rest_count; i++)
        if (!parse_field(rest[i], layer, error))
            return false;
    return true;
}

bool identity_key_is_bare(const char *key)
{
    const char *second = strchr(key, ';');
    return second && !strchr(second + 1, ';') && strstr(second, "_v");
}

bool identity_parse_key(const char *kind, const char *key, Layer *layer, Error *error)
{
    if (strlen(key) > MAX_SPEC_BYTES)
        return malformed(error, "it is longer than the limit of %d KiB", MAX_SPEC_BYTES / 1024);
    SCOPED_STRINGS Strings parts = strings_split(key, ";");
    if (!parse_parts(&parts, layer, error))
        return false;
    if (kind && strcmp(kind, identity_kind(layer)) != 0)
        return malformed(error, "the key is one of %s, not of %s", identity_kind(layer), kind);
    for (int i = 1; i < layer->input_count && !kind_of(layer)->mixes_types; i++) {
        DataType further = field_usual_type(layer, i);
        if (layer->inputs[i].type != further)
            return malformed(error, "input %d must be %s", i + 1,
                             identity_type_names.names[further]);
    }
    Tensor stated = layer->output;
    if (!layer_complete(layer, error))
        return false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (stated.size[axis] != layer->output.size[axis])
            return malformed(error, "the output's %s is %" PRId64 ", but the rest gives %" PRId64,
                             axis_names.names[axis], stated.size[axis], layer->output.size[axis]);
    return true;
}
