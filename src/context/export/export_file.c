// The exported .cl file: a comment of JSON that says how to launch the kernel, then its program.
#include "context/export/export.h"

#include "device/retarget.h"
#include "reference/reference.h"

#include <string.h>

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

// The option stays out of `options`, so a host that knows nothing of retargeting fails to compile
// the program, rather than run it without its products.
static void add_options(const Plan *plan, cJSON *object)
{
    const char *retarget = strstr(plan->options, RETARGET_OPTION);
    SCOPED char *options = xstrndup(plan->options, retarget ? (size_t)(retarget - plan->options)
                                                            : strlen(plan->options));
    json_add_string(object, "options", text_trim(options));
    if (!retarget)
        return;
    cJSON *steps = cJSON_AddObjectToObject(object, "retarget");
    json_add_string(steps, "option", RETARGET_OPTION);
    json_add_string(steps, "remove", RETARGET_COMMENT);
    json_add_string(steps, "replace", RETARGET_FROM);
    json_add_string(steps, "with", RETARGET_TO);
}

void export_describe_plan(const Choice *choice, const Plan *plan, cJSON *object)
{
    add_options(plan, object);
    add_buffers(choice, plan, cJSON_AddArrayToObject(object, "buffers"));
    cJSON *launches = cJSON_AddArrayToObject(object, "launches");
    vector_each (launch, &plan->launches)
        add_launch(choice, plan, launch, json_append_object(launches));
}

static const char introduction[] =
    "// Exported by tunescope; this file needs nothing else. The JSON below says how to run it:\n"
    "// build it with `options` and create the `buffers`, scratch ones zeroed. Enqueue the\n"
    "// `launches` in order, those marked `prepare` only once for each set of weights. Every\n"
    "// argument is a buffer, or null for a null pointer; a null `local` leaves the size to the\n"
    "// driver. A tensor's element (b, f, y, x) is at `offset` plus each index times its `pitch`,\n"
    "// and an input's padding must be zero. With a `feature_block`, f + `features_before` is "
    "split:\n"
    "// its quotient takes the pitch, and its remainder is added. The letters of the weights'\n"
    "// `layout` run from the outermost axis; one that ends in osv16 is o / 16, i, y, x, o % 16.\n";

static const char retargeting[] =
    "// It uses instructions that NVIDIA's OpenCL compiler refuses, so `retarget` has a second "
    "build:\n"
    "// add its `option` to the first, and read the PTX with CL_PROGRAM_BINARIES. In that, delete\n"
    "// every `remove`, and put `with` for `replace`. Load it with clCreateProgramWithBinary.\n";

// One member a line, and one line for each buffer and launch.
static void append_description(const cJSON *description, Text *text)
{
    json_each (member, description) {
        text_printf(text, "%s\n  \"%s\": ", member == description->child ? "{" : ",",
                    member->string);
        if (!cJSON_IsArray(member) || !member->child) {
            SCOPED char *value = cJSON_PrintUnformatted(member);
            text_append(text, value);
            continue;
        }
        json_each (item, member) {
            SCOPED char *value = cJSON_PrintUnformatted(item);
            text_printf(text, "%s\n    %s%s", item == member->child ? "[" : ",", value,
                        item->next ? "" : "\n  ]");
        }
    }
    text_append(text, "\n}\n");
}

char *export_file_text(const cJSON *description, const Plan *plan)
{
    SCOPED Text json = {0};
    Text file = {0};
    append_description(description, &json);
    text_printf(&file, "%s%s/* tunescope-launch\n", introduction,
                json_get(description, "retarget") ? retargeting : "");
    // JSON may escape a slash, and so no string ends the comment.
    for (size_t i = 0; i < json.length; i++)
        text_printf(&file, json.data[i] == '/' && json.data[i - 1] == '*' ? "\\%c" : "%c",
                    json.data[i]);
    text_printf(&file, "*/\n\n%s", plan->program);
    return text_take(&file);
}
