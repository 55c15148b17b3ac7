// Has steps read bytes in place of the floats that were dequantised from them. The floats' own
// steps stay, and are dropped afterwards where nothing reads them any more.
#include "model/fusion/quantized.h"

#include "layer/quantized.h"

typedef struct {
    Network *network;
    int *replaced; // for each flow that there was at the start: the one to read instead
    int *last;     // likewise: the position of its step in the new list, or NOWHERE
} IntegerPass;

static Flow *flow_at(const IntegerPass *pass, int flow)
{
    return &pass->network->flows.items[flow];
}

static bool is_byte(DataType type)
{
    return type == TYPE_I8 || type == TYPE_U8;
}

// It takes the step's nodes.
static void keep_step(IntegerPass *pass, Step *step)
{
    pass->last[step->output] = (int)pass->network->steps.count;
    vector_push(&pass->network->steps, *step);
}

// Adds a step like that one, for the same nodes, with a new flow for its output.
static int add_step(IntegerPass *pass, Step step, const Positions *nodes)
{
    Shape shape = shape_of_tensor(&step.layer.output);
    vector_push(&pass->network->flows, (Flow){shape_to_tensor(&shape, step.layer.output.type)});
    step.output = (int)pass->network->flows.count - 1;
    step.nodes = (Positions){0};
    step.unfused = (Strings){0};
    for (size_t i = 0; !step.view && i < nodes->count; i++)
        vector_push(&step.nodes, nodes->items[i]);
    vector_push(&pass->network->steps, step);
    return step.output;
}

static Step view_of(const IntegerPass *pass, int flow, const Tensor *like)
{
    Step view = {.view = true, .inputs = {flow}};
    Shape shape = shape_of_tensor(like);
    layer_init(&view.layer, KIND_RESHAPE);
    view.layer.inputs[0] = flow_at(pass, flow)->tensor;
    view.layer.output = shape_to_tensor(&shape, view.layer.inputs[0].type);
    return view;
}

// The flow's elements in the tensor's shape.
static int in_shape(IntegerPass *pass, int flow, const Tensor *like)
{
    Shape own = shape_of_tensor(&flow_at(pass, flow)->tensor), wanted = shape_of_tensor(like);
    return shape_equal(&own, &wanted) ? flow : add_step(pass, view_of(pass, flow, like), NULL);
}

static ByteSource source_of(const IntegerPass *pass, const Step *step, int input)
{
    return flow_at(pass, step->inputs[input])->bytes;
}

static void read_bytes(IntegerPass *pass, Step *step, int input)
{
    Tensor floats = flow_at(pass, step->inputs[input])->tensor;
    step->inputs[input] = in_shape(pass, source_of(pass, step, input).flow, &floats);
    step->layer.inputs[input].type = flow_at(pass, step->inputs[input])->tensor.type;
}

static bool same_quantization(Quantization a, Quantization b)
{
    return a.fixed && b.fixed && a.scale == b.scale && a.zero == b.zero;
}

// Whether bytes of one type hold all of its inputs, with scales that are known beforehand.
static bool has_sources(const IntegerPass *pass, const Step *step)
{
    for (int i = 0; i < step->layer.input_count; i++) {
        ByteSource source = source_of(pass, step, i), first = source_of(pass, step, 0);
        if (!source.exists || source.dynamic ||
            flow_at(pass, source.flow)->tensor.type != flow_at(pass, first.flow)->tensor.type)
            return false;
    }
    return true;
}

// Whether its output's elements are among its inputs', the same ones in bytes as in floats.
static bool picks_elements(const IntegerPass *pass, const Step *step)
{
    const Layer *layer = &step->layer;
    Quantization first = source_of(pass, step, 0).quantization;
    for (int i = 1; i < layer->input_count; i++)
        if (!same_quantization(first, source_of(pass, step, i).quantization))
            return false;
    if (layer->kind == KIND_POOL)
        return layer->mode == MODE_MAX && pair_is_unit(layer->window.dilation) && first.fixed &&
               first.scale > 0;
    if (layer->kind == KIND_RESIZE)
        return layer->mode == MODE_NEAREST;
    return layer->kind == KIND_RESHAPE || layer->kind == KIND_PERMUTE ||
           layer->kind == KIND_CONCAT ||
           (layer->kind == KIND_REORDER && layer->output.type == layer->inputs[0].type);
}

static void add_byte_copy(IntegerPass *pass, const Step *step)
{
    Step copy = *step;
    ByteSource source = source_of(pass, step, 0);
    for (int i = 0; i < step->layer.input_count; i++)
        read_bytes(pass, &copy, i);
    copy.layer.output.type = copy.layer.inputs[0].type;
    source.flow = add_step(pass, copy, &step->nodes);
    flow_at(pass, step->output)->bytes = source;
}

// A layer of that kind on the flow, which keeps its shape.
static Step step_on(const IntegerPass *pass, LayerKind kind, int flow, DataType output)
{
    Step step = {.inputs = {flow}};
    layer_init(&step.layer, kind);
    Tensor tensor = flow_at(pass, flow)->tensor;
    tensor.layout = tensor.rank == AXIS_COUNT ? LAYOUT_ANY : tensor.layout;
    step.layer.inputs[0] = step.layer.output = tensor;
    step.layer.output.type = output;
    return step;
}

// The bytes for a flow that has a source, in the step's output type, scale and zero point.
static int requantized(IntegerPass *pass, int flow, const Step *quantize)
{
    ByteSource source = flow_at(pass, flow)->bytes;
    DataType type = quantize->layer.output.type;
    Tensor floats = flow_at(pass, flow)->tensor;
    source.flow = in_shape(pass, source.flow, &floats);
    if (flow_at(pass, source.flow)->tensor.type == type &&
        same_quantization(source.quantization, quantize->quantization.output))
        return source.flow;
    Step step = step_on(pass, KIND_QUANTIZE, source.flow, type);
    step.quantization =
        (StepQuantization){source.quantization, .output = quantize->quantization.output};
    return add_step(pass, step, &quantize->nodes);
}

// Returns whether other steps give its output. A concatenation's parts are quantised on their own.
static bool replace_quantize(IntegerPass *pass, const Step *step)
{
    int *result = &pass->replaced[step->output], position = pass->last[step->inputs[0]];
    if (step->layer.dynamic)
        return false;
    if (has_sources(pass, step)) {
        pass->network->roundings -=
            same_quantization(source_of(pass, step, 0).quantization, step->quantization.output);
        *result = requantized(pass, step->inputs[0], step);
        return true;
    }
    if (position == NOWHERE)
        return false;
    Step concat = pass->network->steps.items[position];
    if (concat.layer.kind != KIND_CONCAT || !has_sources(pass, &concat))
        return false;
    for (int i = 0; i < concat.layer.input_count; i++) {
        concat.inputs[i] = requantized(pass, concat.inputs[i], step);
        concat.layer.inputs[i].type = concat.layer.output.type = step->layer.output.type;
    }
    *result = add_step(pass, concat, &concat.nodes);
    return true;
}

// Whether it only gives integers another shape, or makes them floats.
static bool passes_on(const Step *step)
{
    const Tensor *input = &step->layer.inputs[0];
    return step->view || (step->layer.kind == KIND_REORDER && input->type == TYPE_I32 &&
                          !tensor_padded(input) && !tensor_is_view(input));
}

// The flow's whole numbers as bytes, in some shape. A table that they come from is kept in bytes.
static int narrowed(IntegerPass *pass, int flow, DataType type, const Positions *nodes)
{
    const Step *steps = pass->network->steps.items;
    while (pass->last[flow] != NOWHERE && passes_on(&steps[pass->last[flow]]))
        flow = steps[pass->last[flow]].inputs[0];
    Step gather = pass->last[flow] == NOWHERE ? (Step){0} : steps[pass->last[flow]];
    if (gather.layer.kind != KIND_GATHER || flow_at(pass, gather.inputs[0])->origin != FLOW_CONSTANT)
        return add_step(pass, step_on(pass, KIND_REORDER, flow, type), nodes);
    Flow table = *flow_at(pass, gather.inputs[0]);
    table.tensor.type = gather.layer.inputs[0].type = gather.layer.output.type = type;
    vector_push(&pass->network->flows, table);
    gather.inputs[0] = (int)pass->network->flows.count - 1;
    return add_step(pass, gather, &gather.nodes);
}

static void note_dequantize(IntegerPass *pass, Step *step)
{
    DataType type = step->quantization.whole_type;
    if (!source_of(pass, step, 0).exists && is_byte(type)) {
        int bytes = narrowed(pass, step->inputs[0], type, &step->nodes);
        flow_at(pass, step->inputs[0])->bytes = (ByteSource){true, bytes, UNQUANTIZED};
    }
    if (!has_sources(pass, step) ||
        !same_quantization(source_of(pass, step, 0).quantization, UNQUANTIZED))
        return;
    read_bytes(pass, step, 0);
    flow_at(pass, step->output)->bytes =
        (ByteSource){true, step->inputs[0], step->quantization.input};
}

// A mean is dequantised after it is taken.
static void pool_bytes(IntegerPass *pass, Step *step)
{
    Quantization quantization = source_of(pass, step, 0).quantization;
    Step pool = *step;
    read_bytes(pass, &pool, 0);
    pool.layer.output.type = TYPE_F32;
    Step scale =
        step_on(pass, KIND_QUANTIZE, add_step(pass, pool, &step->nodes), step->layer.output.type);
    step->layer = scale.layer;
    step->inputs[0] = scale.inputs[0];
    step->quantization.input = quantization;
}

static void multiply_bytes(IntegerPass *pass, Step *step)
{
    ByteSource source = source_of(pass, step, 0);
    Layer *layer = &step->layer;
    read_bytes(pass, step, 0);
    step->quantization.input = source.quantization;
    step->inputs[1] = source.range;
    layer->quantized = true;
    layer->weights_zp = step->quantization.weights_zp;
    layer->dynamic = source.dynamic;
    quantized_complete(layer, IGNORE_ERROR);
}

static bool scales_bytes(const Step *step)
{
    const Layer *layer = &step->layer;
    return layer->kind == KIND_ACTIVATION ||
           (layer->kind == KIND_ELTWISE && (layer->mode == MODE_SUM || layer->mode == MODE_PROD) &&
            pair_is_unit(layer->window.stride) && pair_is_unit(layer->stride2));
}

static void convert_step(IntegerPass *pass, Step *step)
{
    Layer *layer = &step->layer;
    bool plain = layer->activation.function == ACT_NONE;
    if (layer->kind == KIND_QUANTIZE) {
        if (!is_byte(layer->output.type))
            note_dequantize(pass, step);
    } else if (layer->kind == KIND_REORDER && is_byte(layer->inputs[0].type)) {
        flow_at(pass, step->output)->bytes = (ByteSource){true, step->inputs[0], UNQUANTIZED};
    } else if (step->quantization.weights_scales.shape.rank && layer->kind != KIND_MATMUL &&
               source_of(pass, step, 0).exists) {
        multiply_bytes(pass, step);
    } else if (step->view && source_of(pass, step, 0).exists) {
        flow_at(pass, step->output)->bytes = source_of(pass, step, 0);
    } else if (!has_sources(pass, step) || type_is_integer(layer->output.type)) {
        return;
    } else if (plain && picks_elements(pass, step)) {
        add_byte_copy(pass, step);
    } else if (plain && layer->kind == KIND_POOL && layer->mode == MODE_AVG &&
               pair_is_unit(layer->window.dilation)) {
        pool_bytes(pass, step);
    } else if (scales_bytes(step)) {
        step->quantization.input = source_of(pass, step, 0).quantization;
        step->quantization.second = source_of(pass, step, layer->input_count - 1).quantization;
        layer->kind = layer->kind == KIND_ELTWISE ? KIND_QUANTIZE_ELTWISE : KIND_QUANTIZE;
        for (int i = 0; i < layer->input_count; i++)
            read_bytes(pass, step, i);
    }
}

void fusion_read_bytes(Network *network)
{
    size_t flows = network->flows.count, count = network->steps.count;
    SCOPED int *replaced = xcalloc(flows + 1, sizeof(int)), *last = xcalloc(flows + 1, sizeof(int));
    IntegerPass pass = {network, replaced, last};
    for (size_t i = 0; i < flows; i++) {
        replaced[i] = (int)i;
        last[i] = NOWHERE;
    }
    SCOPED Step *steps = network->steps.items;
    network->steps = (__typeof__(network->steps)){0};
    for (Step *step = steps; step < steps + count; step++) {
        for (int i = 0; i < step->layer.input_count; i++)
            step->inputs[i] = replaced[step->inputs[i]];
        if (step->layer.kind == KIND_QUANTIZE && is_byte(step->layer.output.type) &&
            replace_quantize(&pass, step)) {
            step_free(step);
            continue;
        }
        convert_step(&pass, step);
        keep_step(&pass, step);
    }
}
