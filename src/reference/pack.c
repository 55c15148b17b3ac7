#include "reference/pack.h"

#include "base/number.h"
#include "layer/quantized.h"
#include "reference/strided_walk.h"

#include <math.h>
#include <string.h>

int64_t buffer_value_count(const Layer *layer, BufferId id)
{
    if (id == BUFFER_OUTPUT)
        return tensor_count(&layer->output);
    if (id < BUFFER_WEIGHTS)
        return (int)id < layer->input_count ? tensor_count(&layer->inputs[id]) : 0;
    if (id == BUFFER_SCALES)
        return layer_scales_count(layer);
    return id == BUFFER_WEIGHTS ? layer_weights_count(layer) : layer_bias_count(layer);
}

typedef struct {
    DataType type;
    const void *from;
    void *to;
} Transfer;

static void pack_run(const ElementRun *run, void *context)
{
    const Transfer *transfer = context;
    run_store(run, transfer->type, (const float *)transfer->from + run->logical, transfer->to);
}

static void unpack_run(const ElementRun *run, void *context)
{
    const Transfer *transfer = context;
    run_load(run, transfer->type, transfer->from, (float *)transfer->to + run->logical);
}

// Infinity, unlike NaN, also survives a maximum. Integers get their largest value.
static void spoil_run(const ElementRun *run, void *context)
{
    const Transfer *transfer = context;
    float values[RUN_MAX_LENGTH];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = INFINITY;
    run_store(run, transfer->type, values, transfer->to);
}

void pack_values(const Tensor *tensor, const float *values, void *buffer)
{
    runs_for_each(tensor, pack_run, &(Transfer){tensor->type, values, buffer});
}

void unpack_values(const Tensor *tensor, const void *buffer, float *values)
{
    runs_for_each(tensor, unpack_run, &(Transfer){tensor->type, buffer, values});
}

void pack_input(const Tensor *tensor, const float *values, void *buffer)
{
    int64_t elements = tensor_strides(tensor).elements;
    if (elements != tensor_count(tensor))
        memset(buffer, 0, (size_t)tensor_bytes(tensor));
    Tensor with_neighbours =
        tensor_is_view(tensor) ? (Tensor){tensor->type, .size = {1, 1, 1, elements}} : *tensor;
    for (Axis axis = AXIS_B; axis <= AXIS_F; axis++) {
        with_neighbours.size[axis] += tensor->before[axis] + tensor->after[axis];
        with_neighbours.before[axis] = with_neighbours.after[axis] = 0;
    }
    if (tensor_count(&with_neighbours) != tensor_count(tensor))
        runs_for_each(&with_neighbours, spoil_run, &(Transfer){tensor->type, NULL, buffer});
    pack_values(tensor, values, buffer);
}

static bool is_sliced(WeightsLayout layout)
{
    return layout == WEIGHTS_OS_I_OSV16 || layout == WEIGHTS_OS_IYX_OSV16;
}

// Weights are a tensor with o for b and i for f. Each slice of a sliced layout is one in iyxo.
static Tensor weights_tensor(const Layer *layer, WeightsLayout layout)
{
    static const Layout layouts[WEIGHTS_LAYOUT_COUNT] = {
        [WEIGHTS_OIYX] = LAYOUT_BFYX,       [WEIGHTS_YXIO] = LAYOUT_YXFB,
        [WEIGHTS_IYXO] = LAYOUT_FYXB,       [WEIGHTS_OYXI] = LAYOUT_BYXF,
        [WEIGHTS_OS_I_OSV16] = LAYOUT_FYXB, [WEIGHTS_OS_IYX_OSV16] = LAYOUT_FYXB,
    };
    Tensor tensor = {.type = layer_weights_type(layer), .layout = layouts[layout], .rank = 4};
    layer_weights_shape(layer, tensor.size);
    return tensor;
}

size_t pack_weights_bytes(const Layer *layer, WeightsLayout layout)
{
    Tensor tensor = weights_tensor(layer, layout);
    if (is_sliced(layout))
        tensor.size[AXIS_B] = round_up(tensor.size[AXIS_B], FEATURE_BLOCK);
    return (size_t)tensor_bytes(&tensor);
}

void pack_weights(const Layer *layer, WeightsLayout layout, const float *weights, void *buffer)
{
    Tensor slice = weights_tensor(layer, layout);
    int64_t outputs = slice.size[AXIS_B], per_slice = is_sliced(layout) ? FEATURE_BLOCK : outputs;
    char *destination = buffer;
    for (int64_t first = 0; first < outputs; first += per_slice) {
        slice.size[AXIS_B] = min_i64(per_slice, outputs - first);
        slice.after[AXIS_B] = per_slice - slice.size[AXIS_B];
        if (slice.after[AXIS_B])
            memset(destination, 0, (size_t)tensor_bytes(&slice));
        pack_values(&slice, weights, destination);
        weights += tensor_count(&slice);
        destination += tensor_bytes(&slice);
    }
}
