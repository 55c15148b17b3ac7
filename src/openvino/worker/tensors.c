#include "openvino/worker/tensors.h"

#include "base/half.h"
#include "base/number.h"
#include "base/random.h"
#include "openvino/worker/c_api.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char *name;
    int type;
    CApiPartialShape shape;
} ModelPort;

typedef VECTOR(ModelPort) ModelPorts;

static char *port_name(void *port, size_t index)
{
    char *name;
    return ov.port_get_any_name(port, &name) == 0 ? xstrdup(name) : xasprintf("%zu", index);
}

static ModelPorts list_inputs(void *model)
{
    ModelPorts inputs = {0};
    size_t count = 0;
    ov.model_inputs_size(model, &count);
    for (size_t i = 0; i < count; i++) {
        void *port = NULL;
        ov.model_const_input_by_index(model, i, &port);
        ModelPort input = {port_name(port, i), .shape.rank = {-1, -1}};
        ov.port_get_element_type(port, &input.type);
        ov.port_get_partial_shape(port, &input.shape);
        vector_push(&inputs, input);
    }
    return inputs;
}

static bool has_rank(const ModelPort *input)
{
    return input->shape.rank.least >= 0 && input->shape.rank.least == input->shape.rank.most;
}

static bool apply_shape(ModelPorts *inputs, const cJSON *given, Error *error)
{
    SCOPED_STRINGS Strings names = {0};
    vector_each (input, inputs)
        strings_add(&names, input->name);
    Names known = names_from_strings("input", &names);
    const char *name = json_string(given, "name");
    int position = !*name && inputs->count == 1 ? 0 : names_require(&known, name, error);
    if (position < 0)
        return *name ? false : error_prefix(error, "a shape needs the name of its input");
    const cJSON *sizes = json_get(given, "sizes");
    int rank = cJSON_GetArraySize(sizes);
    CApiPartialShape shape = {{rank, rank}, xcalloc((size_t)rank + 1, sizeof *shape.sizes)};
    for (int axis = 0; axis < rank; axis++)
        shape.sizes[axis].least = shape.sizes[axis].most =
            (int64_t)cJSON_GetArrayItem(sizes, axis)->valuedouble;
    inputs->items[position].shape = shape;
    return true;
}

bool tensors_reshape(void *model, const cJSON *request, Error *error)
{
    int64_t batch = json_integer(request, "batch");
    const cJSON *shapes = json_get(request, "shapes"), *given;
    if (!batch && !cJSON_GetArraySize(shapes))
        return true;
    ModelPorts inputs = list_inputs(model);
    vector_each (input, &inputs)
        if (batch && has_rank(input) && input->shape.rank.least > 0)
            input->shape.sizes[0] = (CApiRange){batch, batch};
    cJSON_ArrayForEach (given, shapes)
        if (!apply_shape(&inputs, given, error))
            return false;
    VECTOR(size_t) indices = {0};
    VECTOR(CApiPartialShape) changed = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        if (has_rank(&inputs.items[i]) && inputs.items[i].shape.rank.least > 0) {
            vector_push(&indices, i);
            vector_push(&changed, inputs.items[i].shape);
        }
    }
    return !indices.count || c_api_check(ov.model_reshape_by_port_indexes(
                                             model, indices.items, changed.items, indices.count),
                                         error, "OpenVINO can't give the model that shape");
}

// A size that most networks accept: one sample, of an image or a short sequence.
static int64_t stand_in(CApiRange range, int64_t axis, int64_t rank)
{
    int64_t usual = axis == 0 ? 1 : rank != 4 ? 32 : axis == 1 ? 3 : 224;
    return clamp_i64(usual, range.least, range.most < 0 ? INT64_MAX : range.most);
}

// Integers are often indices or masks, for which 0 and 1 are safe. Bytes are often pixels.
static void fill(void *tensor, CApiElement element, Random *random)
{
    size_t count = 0, size = 0;
    void *data = NULL;
    ov.tensor_get_size(tensor, &count);
    ov.tensor_get_byte_size(tensor, &size);
    if (!size || ov.tensor_data(tensor, &data) != 0)
        return;
    memset(data, 0, size);
    for (size_t i = 0; i < count; i++) {
        float value = (float)(2 * random_unit(random) - 1);
        if (element == ELEMENT_F32)
            ((float *)data)[i] = value;
        else if (element == ELEMENT_F64)
            ((double *)data)[i] = value;
        else if (element == ELEMENT_F16)
            ((uint16_t *)data)[i] = half_from_float(value);
        else if (element == ELEMENT_BF16)
            memcpy((uint16_t *)data + i, (char *)&value + 2, 2);
        else if (size == count && element != ELEMENT_BOOLEAN)
            ((uint8_t *)data)[i] = (uint8_t)random_next(random);
        else if (size >= count)
            ((uint8_t *)data)[i * (size / count)] = value > 0;
    }
}

bool tensors_set_inputs(void *model, void *inference, uint64_t seed, cJSON *answer, Error *error)
{
    ModelPorts inputs = list_inputs(model);
    Random random = {seed};
    Text stand_ins = {0};
    vector_each (input, &inputs) {
        if (!has_rank(input))
            return error_set(error, ERROR_INPUT, "the input '%s' has no rank: give its shape",
                             input->name);
        int64_t rank = input->shape.rank.least;
        CApiShape shape = {rank, xcalloc((size_t)rank + 1, sizeof *shape.sizes)};
        Text sizes = {0};
        bool is_open = false;
        for (int64_t axis = 0; axis < rank; axis++) {
            CApiRange range = input->shape.sizes[axis];
            is_open |= range.least < 0 || range.least != range.most;
            shape.sizes[axis] = stand_in(range, axis, rank);
            text_printf(&sizes, "%s%" PRId64, axis ? "x" : "", shape.sizes[axis]);
        }
        if (is_open)
            text_printf(&stand_ins, "%s%s=%s", stand_ins.length ? ", " : "", input->name,
                        sizes.data);
        text_free(&sizes);
        void *tensor;
        size_t index = (size_t)(input - inputs.items);
        const char *what = "OpenVINO takes no input";
        if (!c_api_check(ov.tensor_create(input->type, shape, &tensor), error, what))
            return false;
        // Strings, the one other type with wide elements, are objects.
        size_t count = 0, size = 0;
        ov.tensor_get_size(tensor, &count);
        ov.tensor_get_byte_size(tensor, &size);
        if (size <= count * sizeof(double))
            fill(tensor, c_api_element(input->type), &random);
        if (!c_api_check(ov.infer_request_set_input_tensor_by_index(inference, index, tensor),
                         error, what))
            return false;
    }
    json_add_owned(answer, "stand_ins", text_take(&stand_ins));
    return true;
}

static float element_value(const char *bytes, size_t size, CApiElement element)
{
    union {
        uint64_t bits;
        double f64;
        float f32;
    } value = {0};
    memcpy(&value, bytes, size);
    if (element == ELEMENT_F16)
        return half_to_float((uint16_t)value.bits);
    if (element == ELEMENT_BF16)
        value.bits <<= 16;
    if (element == ELEMENT_F32 || element == ELEMENT_BF16)
        return value.f32;
    if (element == ELEMENT_F64)
        return (float)value.f64;
    int unused = 64 - 8 * (int)size;
    return element <= ELEMENT_I64 ? (float)((int64_t)(value.bits << unused) >> unused)
                                  : (float)value.bits;
}

bool tensors_get_outputs(void *model, void *inference, Message *answer, Error *error)
{
    cJSON *outputs = cJSON_AddArrayToObject(answer->body, "outputs");
    size_t total = 0;
    ov.model_outputs_size(model, &total);
    for (size_t index = 0; index < total; index++) {
        void *tensor, *port = NULL, *data = NULL;
        if (!c_api_check(ov.infer_request_get_output_tensor_by_index(inference, index, &tensor),
                         error, "OpenVINO gives no output"))
            return false;
        size_t count = 0, size = 0;
        int type = 0;
        ov.model_const_output_by_index(model, index, &port);
        ov.tensor_get_size(tensor, &count);
        ov.tensor_get_byte_size(tensor, &size);
        ov.tensor_get_element_type(tensor, &type);
        ov.tensor_data(tensor, &data);
        char *name = port_name(port, index);
        if (size < count || size > count * sizeof(double))
            return error_set(error, ERROR_INPUT, "the output '%s' has no plain numbers", name);
        cJSON *output = json_append_object(outputs);
        json_add_owned(output, "name", name);
        json_add_integer(output, "count", (int64_t)count);
        for (size_t i = 0; i < count; i++) {
            float value =
                element_value((char *)data + i * (size / count), size / count, c_api_element(type));
            text_append_bytes(&answer->bytes, (char *)&value, sizeof value);
        }
    }
    return true;
}
