#include "exec/reference/reference.h"

#include "exec/reference/compute.h"
#include "exec/reference/draw.h"
#include "exec/reference/pack.h"
#include "layer/spec.h"

#include <string.h>

struct Reference {
    double rms;
    int64_t starts[BUFFER_SCRATCH]; // of each buffer, in `values`
    float values[];
};

size_t reference_bytes(const Layer *layer)
{
    int64_t count = 0;
    for (BufferId id = 0; id < BUFFER_SCRATCH; id++)
        count += draw_count(layer, id);
    return sizeof(Reference) + (size_t)count * sizeof(float);
}

const float *reference_values(const Reference *reference, BufferId id)
{
    return reference->values + reference->starts[id];
}

double reference_rms(const Reference *reference)
{
    return reference->rms;
}

bool reference_compute(Reference *reference, const Layer *layer, uint64_t seed, const Task *task,
                       Error *error)
{
    if (layer->zero_points)
        return error_set(error, ERROR_INPUT,
                         "a layer with zero_points can be explained but not run");
    reference->starts[0] = 0;
    for (BufferId id = 0; id < BUFFER_OUTPUT; id++) {
        draw_values(layer, id, seed, reference->values + reference->starts[id], task);
        reference->starts[id + 1] = reference->starts[id] + draw_count(layer, id);
    }
    Operands operands = {
        .weights = reference_values(reference, BUFFER_WEIGHTS),
        .bias = reference_values(reference, BUFFER_BIAS),
        .scales = reference_values(reference, BUFFER_SCALES),
    };
    for (int input = 0; input < layer->input_count; input++)
        operands.inputs[input] = reference_values(reference, BUFFER_INPUT + input);

    float *output = reference->values + reference->starts[BUFFER_OUTPUT];
    compute_layer(layer, &operands, output, task);
    reference->rms =
        compute_activation(&layer->activation, output, tensor_count(&layer->output), task);
    return task_continue(task, error);
}

static void forget_placement(Tensor *tensor)
{
    tensor->layout = LAYOUT_ANY;
    memset(tensor->before, 0, sizeof tensor->before);
    memset(tensor->after, 0, sizeof tensor->after);
}

static char *logical_spec(Layer layer)
{
    for (int input = 0; input < layer.input_count; input++)
        forget_placement(&layer.inputs[input]);
    forget_placement(&layer.output);
    return spec_format(&layer);
}

bool reference_shared_by(const Layer *a, const Layer *b)
{
    char *spec_a = logical_spec(*a), *spec_b = logical_spec(*b);
    bool shared = strcmp(spec_a, spec_b) == 0;
    free(spec_a);
    free(spec_b);
    return shared;
}

size_t reference_buffer_bytes(const Layer *layer, BufferId id, WeightsLayout weights_layout)
{
    int64_t count = draw_count(layer, id);
    if (count == 0 || id == BUFFER_BIAS || id == BUFFER_SCALES)
        return (size_t)count * sizeof(float);
    if (id == BUFFER_WEIGHTS)
        return pack_weights_bytes(layer, weights_layout);
    return (size_t)tensor_bytes(id == BUFFER_OUTPUT ? &layer->output : &layer->inputs[id]);
}

void reference_fill_buffer(const Reference *reference, const Layer *layer, BufferId id,
                           WeightsLayout weights_layout, void *buffer)
{
    size_t bytes = reference_buffer_bytes(layer, id, weights_layout);
    const float *values = reference_values(reference, id);
    if (bytes == 0)
        return;
    if (id < BUFFER_WEIGHTS) {
        pack_input(&layer->inputs[id], values, buffer);
    } else if (id == BUFFER_WEIGHTS) {
        pack_weights(layer, weights_layout, values, buffer);
    } else if (id != BUFFER_OUTPUT) {
        memcpy(buffer, values, bytes);
    } else {
        memset(buffer, reference_poison(layer->output.type), bytes);
        if (layer->in_place)
            pack_values(&layer->output, reference_values(reference, BUFFER_INPUT + 1), buffer);
    }
}

uint8_t reference_poison(DataType type)
{
    return type_is_integer(type) ? 0x93 : 0xff;
}
