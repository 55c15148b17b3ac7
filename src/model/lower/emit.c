// Flows and steps. The emit functions that an operator's name suggests are in that operator's file.
#include "model/lower/emit.h"

#include "layer/kind.h"
#include "model/lower/override/override.h"

static int add_flow(Lowering *lowering, FlowOrigin origin, const Array *array, DataType type)
{
    Network *network = lowering->network;
    Flow flow = {shape_to_tensor(&array->shape, type), origin, *array};
    vector_push(&network->flows, flow);
    return (int)network->flows.count - 1;
}

Operand emit_source(Lowering *lowering, FlowOrigin origin, const Array *array)
{
    Array shaped = {array->shape, array->integer};
    DataType type = array->integer ? TYPE_I32 : lowering->network->type;
    return (Operand){OPERAND_FLOW, shaped, add_flow(lowering, origin, &shaped, type)};
}

Operand emit_missing(Lowering *lowering, const Array *array)
{
    if (shape_check(&array->shape, IGNORE_ERROR))
        lowering_set_output(lowering, 0, emit_source(lowering, FLOW_MISSING, array));
    return UNKNOWN_OPERAND;
}

Operand emit_scalar(Lowering *lowering, double value)
{
    Array scalar = array_list(lowering->pool, 1, false);
    array_set_real(&scalar, 0, value);
    scalar.shape.rank = 0;
    return (Operand){OPERAND_CONSTANT, scalar};
}

Operand emit_filled(Lowering *lowering, const Array *like, double value)
{
    Operand scalar = emit_scalar(lowering, value);
    Array result = *like;
    bool ok = !lowering_failed(lowering) &&
              fold_expand(lowering->pool, &scalar.array, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

Operand emit_reshape(Operand operand, const Shape *shape)
{
    if (operand.kind != OPERAND_UNKNOWN)
        operand.array.shape = *shape;
    return operand;
}

Operand emit_as_stored(const Lowering *lowering, Operand operand)
{
    if (operand.kind == OPERAND_FLOW)
        operand.array.shape = shape_of_tensor(&lowering->network->flows.items[operand.flow].tensor);
    return operand;
}

Operand emit_around(Operand operand, int axis)
{
    const Shape *own = &operand.array.shape;
    if (axis == 1 && own->rank <= AXIS_COUNT)
        return operand;
    Shape shape = {
        3, {shape_span(own, 0, axis), own->size[axis], shape_span(own, axis + 1, own->rank)}};
    return emit_reshape(operand, &shape);
}

static Operand add_step(Lowering *lowering, Step *step)
{
    if (lowering->network->steps.count == lowering->most_steps) {
        step_free(step);
        return lowering_invalid(lowering, "the nodes so far make more than %zu layers and reshapes",
                                lowering->most_steps);
    }
    Array array = {shape_of_tensor(&step->layer.output), step->layer.output.type == TYPE_I32};
    step->output = add_flow(lowering, FLOW_COMPUTED, &array, step->layer.output.type);
    lowering->network->flows.items[step->output].sample_stride = samples_follow(lowering, step);
    if (lowering->node && !step->view)
        vector_push(&step->nodes, (int)(lowering->node - lowering->graph->nodes.items));
    vector_push(&lowering->network->steps, *step);
    return (Operand){OPERAND_FLOW, array, step->output};
}

static Operand add_reshape(Lowering *lowering, Operand operand, bool view)
{
    Step step = {.view = view, .inputs = {operand.flow}};
    layer_init(&step.layer, KIND_RESHAPE);
    step.layer.inputs[0] = lowering->network->flows.items[operand.flow].tensor;
    step.layer.output = shape_to_tensor(&operand.array.shape, step.layer.inputs[0].type);
    if (!lowering_check(lowering, layer_complete(&step.layer, lowering->error)))
        return UNKNOWN_OPERAND;
    return add_step(lowering, &step);
}

Operand emit_copy(Lowering *lowering, Operand operand)
{
    return emit_reshape(add_reshape(lowering, operand, false), &operand.array.shape);
}

Step emit_begin(LayerKind kind)
{
    Step step = {0};
    layer_init(&step.layer, kind);
    step.layer.input_count = 0;
    step.layer.bias = BIAS_NONE;
    return step;
}

// A flow that holds the operand in the tensor that its shape gives.
static int flow_for(Lowering *lowering, Operand operand, const Tensor *tensor)
{
    if (operand.kind == OPERAND_CONSTANT)
        return add_flow(lowering, FLOW_CONSTANT, &operand.array, tensor->type);
    Shape wanted = shape_of_tensor(tensor), stored = emit_as_stored(lowering, operand).array.shape;
    return shape_equal(&wanted, &stored) ? operand.flow : add_reshape(lowering, operand, true).flow;
}

void emit_read_as(Lowering *lowering, Step *step, Operand operand, DataType type)
{
    if (operand.array.integer && !kind_of(&step->layer)->takes_integers)
        lowering_unsupported(lowering, "it computes with integers; only floating point runs");
    if (!shape_count(&operand.array.shape))
        lowering_unsupported(lowering, "it computes with an empty tensor");
    if (lowering_failed(lowering))
        return;
    Layer *layer = &step->layer;
    Tensor tensor = shape_to_tensor(&operand.array.shape, type);
    step->inputs[layer->input_count] = flow_for(lowering, operand, &tensor);
    // Layouts of 2-D tensors matter only to the layer that multiplies them.
    if (tensor.rank == 4 || layer->kind == KIND_FC)
        tensor.layout = LAYOUT_ANY;
    layer->inputs[layer->input_count++] = tensor;
    layer->output.type = tensor.type;
    layer->output.layout = tensor.layout;
}

Operand emit_convert(Lowering *lowering, Operand operand, DataType type)
{
    if (operand.kind != OPERAND_FLOW || operand.array.integer)
        return operand;
    DataType own = lowering->network->flows.items[operand.flow].tensor.type;
    if (own == type)
        return operand;
    Step step = emit_begin(KIND_REORDER);
    emit_read_as(lowering, &step, emit_as_stored(lowering, operand), own);
    step.layer.output.type = type;
    return emit_reshape(emit_finish(lowering, &step), &operand.array.shape);
}

void emit_read(Lowering *lowering, Step *step, Operand operand)
{
    DataType type = operand.array.integer ? TYPE_I32 : lowering->type;
    emit_read_as(lowering, step, emit_convert(lowering, operand, type), type);
}

void emit_keep_plain(Step *step)
{
    Layer *layer = &step->layer;
    layer->output.layout = layer->inputs[0].rank == 2 ? LAYOUT_BF : LAYOUT_BFYX;
    for (int i = 0; i < layer->input_count; i++)
        layer->inputs[i].layout = layer->output.layout;
}

Operand emit_finish(Lowering *lowering, Step *step)
{
    if (!lowering_failed(lowering) &&
        lowering_check(lowering, layer_complete(&step->layer, lowering->error)))
        return add_step(lowering, step);
    step_free(step);
    return UNKNOWN_OPERAND;
}
