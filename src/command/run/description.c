#include "command/run/description.h"

#include "reference/reference.h"

static void add_tensor(const Tensor *tensor, cJSON *buffer)
{
    Strides strides = tensor_strides(tensor);
    json_add_string(buffer, "type", type_names.names[tensor->type]);
    json_add_string(buffer, "layout", layout_names.names[tensor->layout]);
    json_add_integers(buffer, "shape", tensor->size, AXIS_COUNT);
    json_add_integers(buffer, "pitch", strides.pitch, AXIS_COUNT);
    json_add_integer(buffer, "offset", strides.offset);
    if (strides.blocked) {
        json_add_integer(buffer, "feature_block", FEATURE_BLOCK);
        json_add_integer(buffer, "features_before", strides.features_before);
    }
}

static void add_content(const Layer *layer, const Plan *plan, int id, cJSON *buffer)
{
    if (id < BUFFER_WEIGHTS || id == BUFFER_OUTPUT) {
        add_tensor(id == BUFFER_OUTPUT ? &layer->output : &layer->inputs[id], buffer);
    } else if (id == BUFFER_WEIGHTS) {
        int64_t shape[4];
        layer_weights_shape(layer, shape);
        json_add_string(buffer, "type", type_names.names[layer_weights_type(layer)]);
        json_add_string(buffer, "layout", weights_layout_names.names[plan->weights_layout]);
        json_add_integers(buffer, "shape", shape, 4);
    } else if (id < BUFFER_SCRATCH) {
        json_add_string(buffer, "type", type_names.names[TYPE_F32]);
    }
}

static int64_t bytes_of(const Layer *layer, const Plan *plan, int id)
{
    if (id < BUFFER_SCRATCH)
        return (int64_t)reference_buffer_bytes(layer, id, plan->weights_layout);
    size_t position = (size_t)(id - BUFFER_SCRATCH);
    return position < plan->scratch_bytes.count ? plan->scratch_bytes.items[position] : 0;
}

// The buffer that a kernel really gets for an argument.
static int buffer_behind(const Layer *layer, int id)
{
    return layer->in_place && id == BUFFER_INPUT + 1 ? BUFFER_OUTPUT : id;
}

static void add_buffers(const Choice *choice, const Plan *plan, cJSON *buffers)
{
    for (int id = 0; id < BUFFER_COUNT; id++) {
        int64_t bytes = bytes_of(&choice->layer, plan, id);
        if (!bytes || buffer_behind(&choice->layer, id) != id)
            continue;
        cJSON *buffer = json_append_object(buffers);
        json_add_string(buffer, "name", choice->kernel->buffer_names.items[id]);
        json_add_string(buffer, "role",
                        id < BUFFER_OUTPUT       ? "input"
                        : id > BUFFER_OUTPUT     ? "scratch"
                        : choice->layer.in_place ? "input_output"
                                                 : "output");
        json_add_integer(buffer, "bytes", bytes);
        add_content(&choice->layer, plan, id, buffer);
    }
}

static void add_launch(const Choice *choice, const Plan *plan, const Launch *launch, cJSON *object)
{
    json_add_string(object, "entry", launch->entry);
    cJSON_AddBoolToObject(object, "prepare", launch->prepares);
    cJSON *arguments = cJSON_AddArrayToObject(object, "args");
    vector_each (argument, &launch->arguments) {
        int id = buffer_behind(&choice->layer, *argument);
        cJSON_AddItemToArray(arguments,
                             bytes_of(&choice->layer, plan, id)
                                 ? cJSON_CreateString(choice->kernel->buffer_names.items[id])
                                 : cJSON_CreateNull());
    }
    json_add_integers(object, "global", launch->global, launch->dimensions);
    if (launch->local[0])
        json_add_integers(object, "local", launch->local, launch->dimensions);
    else
        cJSON_AddNullToObject(object, "local");
}

void description_add(const Choice *choice, const Plan *plan, cJSON *object)
{
    json_add_string(object, "options", plan->options);
    add_buffers(choice, plan, cJSON_AddArrayToObject(object, "buffers"));
    cJSON *launches = cJSON_AddArrayToObject(object, "launches");
    vector_each (launch, &plan->launches)
        add_launch(choice, plan, launch, json_append_object(launches));
}
