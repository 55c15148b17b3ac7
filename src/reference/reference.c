#include "reference/reference.h"

#include "layer/spec.h"
#include "reference/clipping.h"
#include "reference/kind.h"
#include "reference/pack.h"
#include "reference/quantized.h"
#include "reference/random_data.h"

// The block starts with one of these for each data set. The sets share what they don't rescale.
struct Reference {
    double rms;
    int64_t starts[BUFFER_SCRATCH]; // of each buffer, in bytes from here
    int64_t data_sets;
};

enum { HEAD_BYTES = (1 + MAX_EXTRA_DATA_SETS) * sizeof(Reference) };

size_t reference_bytes(const Layer *layer)
{
    int64_t count = 0, extra_sets = clipping_most_data_sets(layer);
    for (BufferId id = 0; id < BUFFER_SCRATCH; id++)
        count += buffer_value_count(layer, id) * (1 + clipping_rescales(layer, id) * extra_sets);
    return HEAD_BYTES + (size_t)count * sizeof(float);
}

const float *reference_values(const Reference *reference, BufferId id)
{
    return (const float *)((const char *)reference + reference->starts[id]);
}

static float *values_of(Reference *reference, BufferId id)
{
    return (float *)((char *)reference + reference->starts[id]);
}

double reference_rms(const Reference *reference)
{
    return reference->rms;
}

int reference_data_sets(const Reference *reference)
{
    return (int)reference->data_sets;
}

const Reference *reference_data_set(const Reference *reference, int position)
{
    return reference + position;
}

static void place_buffers(Reference *sets, const Layer *layer)
{
    memset(sets, 0, HEAD_BYTES);
    int64_t end = HEAD_BYTES;
    for (int i = 0, extra_sets = clipping_most_data_sets(layer); i <= extra_sets; i++) {
        for (BufferId id = 0; id < BUFFER_SCRATCH; id++) {
            bool own = i == 0 || clipping_rescales(layer, id);
            sets[i].starts[id] = (own ? end : sets->starts[id]) - i * (int64_t)sizeof *sets;
            end += own * buffer_value_count(layer, id) * (int64_t)sizeof(float);
        }
    }
}

static Operands operands_of(const Reference *set, const Layer *layer)
{
    Operands operands = {
        .weights = reference_values(set, BUFFER_WEIGHTS),
        .bias = reference_values(set, BUFFER_BIAS),
        .scales = reference_values(set, BUFFER_SCALES),
    };
    for (int input = 0; input < layer->input_count; input++)
        operands.inputs[input] = reference_values(set, BUFFER_INPUT + input);
    return operands;
}

static void compute_output(Reference *set, const Layer *layer, const Task *task)
{
    Operands operands = operands_of(set, layer);
    compute_layer(layer, &operands, values_of(set, BUFFER_OUTPUT), task);
    if (reference_kind_of(layer)->mark_uncertain)
        set->rms = reference_kind_of(layer)->mark_uncertain(
            &(LayerComputation){layer, &operands, values_of(set, BUFFER_OUTPUT), task});
}

// Returns whether nothing had to be rounded.
static bool rescale(const Reference *drawn, const Layer *layer, BufferId id, Rescaling rescaling,
                    Reference *set)
{
    const float *from = reference_values(drawn, id);
    float *to = values_of(set, id);
    int64_t count = buffer_value_count(layer, id);
    for (int64_t i = 0; i < count; i++)
        to[i] = (float)(from[i] * rescaling.factor + rescaling.shift);
    if (id == BUFFER_OUTPUT)
        return true;
    draw_round(layer, id, to, count);
    bool exact = true;
    for (int64_t i = 0; i < count; i++)
        exact &= to[i] == from[i] * rescaling.factor + rescaling.shift;
    return exact;
}

static void apply_target(Reference *set, const Layer *layer, const SumTarget *target)
{
    dominant_taps_apply(layer, target, values_of(set, BUFFER_INPUT), values_of(set, BUFFER_WEIGHTS),
                        values_of(set, BUFFER_SCALES));
    for (BufferId id = 0; id < BUFFER_OUTPUT; id++)
        draw_round(layer, id, values_of(set, id), buffer_value_count(layer, id));
}

// Every output is still without its activation.
static int add_data_sets(Reference *sets, const Layer *layer, const Task *task)
{
    if (!clipping_most_data_sets(layer) || task_cancelled(task))
        return 0;
    Interval drawn[BUFFER_SCRATCH] = {0};
    for (BufferId id = 0; id < BUFFER_SCRATCH; id++)
        if (id == BUFFER_OUTPUT || reference_kind_of(layer)->rescale == RESCALE_INPUTS)
            drawn[id] = interval_of(reference_values(sets, id), buffer_value_count(layer, id));
    ExtraDataSet extras[MAX_EXTRA_DATA_SETS];
    int count = clipping_plan(layer, drawn, extras);
    for (int i = 0; i < count && !task_cancelled(task); i++) {
        bool exact = extras[i].output_factor != 0;
        for (BufferId id = 0; id < BUFFER_OUTPUT; id++)
            if (clipping_rescales(layer, id))
                exact &= rescale(sets, layer, id, extras[i].buffers[id], &sets[1 + i]);
        if (extras[i].target.pattern)
            apply_target(&sets[1 + i], layer, &extras[i].target);
        if (exact)
            rescale(sets, layer, BUFFER_OUTPUT, (Rescaling){extras[i].output_factor}, &sets[1 + i]);
        else
            compute_output(&sets[1 + i], layer, task);
    }
    return count;
}

// A quantised layer's sets differ only in their scales, so its sums are computed once.
static void compute_quantized(Reference *sets, const Layer *layer, uint64_t seed, const Task *task)
{
    float *values[1 + MAX_EXTRA_DATA_SETS][BUFFER_SCRATCH];
    int count = quantized_data_sets(layer);
    for (int i = 0; i < count; i++)
        for (BufferId id = 0; id < BUFFER_SCRATCH; id++)
            values[i][id] = values_of(&sets[i], id);
    quantized_draw(layer, seed, values[0]);
    compute_output(sets, layer, task);
    int64_t outputs = tensor_count(&layer->output);
    float factor = (float)clipping_shrink(layer, interval_of(values[0][BUFFER_OUTPUT], outputs));
    for (int i = 1; i < count; i++) {
        for (BufferId id = 0; id < BUFFER_SCRATCH; id++)
            if (clipping_rescales(layer, id))
                memcpy(values[i][id], values[0][id],
                       (size_t)buffer_value_count(layer, id) * sizeof(float));
        quantized_multiply(layer, i == 1 ? -factor : factor, values[i]);
    }
    sets->data_sets = count;
    for (int i = 0; i < count; i++) {
        float *output = values[i][BUFFER_OUTPUT];
        sets[i].rms = compute_activation(&layer->activation, output, outputs, task);
        quantized_fit_output(layer, i == 2 ? 1.25 : 0.98, values[i]);
        Operands operands = operands_of(&sets[i], layer);
        sets[i].rms *= quantized_output(layer, &operands, false, output, outputs);
    }
}

bool reference_compute(Reference *reference, const Layer *layer, uint64_t seed, const Task *task,
                       Error *error)
{
    if (layer->zero_points)
        return error_set(error, ERROR_INPUT,
                         "a layer with zero_points can be explained but not run");
    if (!layer_require_own_layouts(layer, error))
        return false;
    place_buffers(reference, layer);
    for (BufferId id = 0; id < BUFFER_OUTPUT; id++)
        draw_values(layer, id, seed, values_of(reference, id), task);
    if (layer_is_quantized(layer)) {
        compute_quantized(reference, layer, seed, task);
        return task_continue(task, error);
    }
    compute_output(reference, layer, task);
    reference->data_sets = 1 + add_data_sets(reference, layer, task);
    for (Reference *set = reference; set < reference + reference->data_sets; set++) {
        double rms = compute_activation(&layer->activation, values_of(set, BUFFER_OUTPUT),
                                        tensor_count(&layer->output), task);
        set->rms = reference_kind_of(layer)->mark_uncertain ? set->rms : rms;
    }
    return task_continue(task, error);
}

static void forget_placement(Tensor *tensor)
{
    tensor->layout = LAYOUT_ANY;
    tensor->view = (StridedView){0};
    tensor_unpad(tensor);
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
    SCOPED char *spec_a = logical_spec(*a), *spec_b = logical_spec(*b);
    return strcmp(spec_a, spec_b) == 0;
}

size_t reference_buffer_bytes(const Layer *layer, BufferId id, WeightsLayout weights_layout)
{
    int64_t count = buffer_value_count(layer, id);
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
