// Quantising and dequantising. One scale and zero point for a whole tensor of 8 bits make a
// quantize step. Anything else is ordinary arithmetic.
#include "model/lower/operators/quantize.h"

#include "base/number.h"
#include "layer/quantized.h"

static bool is_single(const Operand *operand)
{
    return operand->kind == OPERAND_CONSTANT && array_count(&operand->array) == 1;
}

static Quantization quantization_of(const QuantizeInputs *inputs)
{
    const Array *scale = &inputs->scale.array, *zero = &inputs->zero.array;
    return (Quantization){scale->data ? (float)array_real(scale, 0) : 1,
                          zero->data ? (float)array_real(zero, 0) : 0, inputs->fixed};
}

static DataType type_of_bytes(Element element)
{
    return element == ELEMENT_I8 ? TYPE_I8 : element == ELEMENT_U8 ? TYPE_U8 : TYPE_F32;
}

static Operand as_reals(Lowering *lowering, Operand x)
{
    if (x.kind == OPERAND_CONSTANT && x.array.integer)
        return emit_fold(lowering, x, emit_scalar(lowering, 0), fold_add, &(Array){x.array.shape});
    x.array.integer = false;
    return emit_convert(lowering, x, lowering->type);
}

// A scale or a zero point, in a shape that broadcasts to the tensor's.
static Operand spread(Lowering *lowering, Operand list, const QuantizeInputs *inputs,
                      const Shape *tensor)
{
    list = as_reals(lowering, list);
    Shape *shape = &list.array.shape, both, given = *shape;
    if (lowering_failed(lowering) || shape_count(shape) == 1)
        return emit_reshape(list, &(Shape){0});
    int axis = lowering_axis(lowering, inputs->axis, tensor->rank);
    if (inputs->block > 0 && shape->rank == tensor->rank && shape->size[axis] > 0 &&
        shape->size[axis] == ceil_div(tensor->size[axis], inputs->block)) {
        Stretch whole = {0, 1, tensor->size[axis]};
        list = emit_repeat(lowering, list, axis, min_i64(inputs->block, whole.count), false);
        list = emit_take(lowering, list, axis, &(Stretches){&whole, 1}, 0);
    } else if (shape->rank == 1) {
        while (shape->rank < tensor->rank - axis)
            shape_append(shape, 1);
    }
    if (!shape_broadcast(shape, tensor, &both) || !shape_equal(&both, tensor))
        return lowering_invalid(lowering, "its scales or zero points, %s, don't fit a tensor of %s",
                                shape_text(&given).text, shape_text(tensor).text);
    return list;
}

// A step that takes the operand as it is stored, and keeps its shape.
static Operand finish_step(Lowering *lowering, Step *step, Operand x, DataType output)
{
    emit_read(lowering, step, emit_as_stored(lowering, as_reals(lowering, x)));
    step->layer.output.type = output;
    return emit_reshape(emit_finish(lowering, step), &x.array.shape);
}

static Operand quantize_by_arithmetic(Lowering *lowering, Operand x, const QuantizeInputs *inputs)
{
    Element element = inputs->element;
    int steps = 1 << 8 * element_bytes(element);
    int least = element == ELEMENT_I8 || element == ELEMENT_I16 ? -steps / 2 : 0;
    Shape shape = x.array.shape;
    lowering->type = TYPE_F32;
    Operand scale = spread(lowering, inputs->scale, inputs, &shape);
    Operand zero = spread(lowering, inputs->zero, inputs, &shape);
    // On its own, so that a quotient of constants is rounded to f32 too.
    x = EMIT_FORMULA(lowering, false, "in/in2", as_reals(lowering, x), scale);
    SCOPED char *formula = xasprintf("min(max(round(in)+in2,%d),%d)", least, least + steps - 1);
    return EMIT_FORMULA(lowering, x.kind == OPERAND_CONSTANT || steps > 256, formula, x, zero);
}

Operand emit_quantize(Lowering *lowering, Operand x, const QuantizeInputs *inputs)
{
    DataType type = type_of_bytes(inputs->element);
    bool wide = inputs->element == ELEMENT_I16 || inputs->element == ELEMENT_U16;
    if (type == TYPE_F32 && !wide)
        lowering_unsupported(lowering, "we quantise only to integers of 8 or 16 bits");
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    lowering->network->roundings += x.kind != OPERAND_FLOW ? 0 : wide ? 0x1p-16 : 1;
    if (x.kind != OPERAND_FLOW || wide || !is_single(&inputs->scale) || !is_single(&inputs->zero))
        return quantize_by_arithmetic(lowering, x, inputs);
    Step step = emit_begin(KIND_QUANTIZE);
    step.quantization = (StepQuantization){UNQUANTIZED, .output = quantization_of(inputs)};
    return finish_step(lowering, &step, x, type);
}

Operand emit_dequantize(Lowering *lowering, Operand x, const QuantizeInputs *inputs)
{
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    DataType type = type_of_bytes(inputs->element), result = lowering->type;
    bool single = is_single(&inputs->scale) && is_single(&inputs->zero);
    // A half holds a byte, but no wider integer, nor every scale.
    if (x.kind == OPERAND_FLOW && (!single || (x.array.integer && type == TYPE_F32)))
        lowering->type = TYPE_F32;
    if (x.kind == OPERAND_FLOW && single) {
        Step step = emit_begin(KIND_QUANTIZE);
        step.quantization = (StepQuantization){quantization_of(inputs), .whole_type = type};
        x = finish_step(lowering, &step, x, result);
    } else {
        Shape shape = x.array.shape;
        Operand zero = spread(lowering, inputs->zero, inputs, &shape);
        Operand scale = spread(lowering, inputs->scale, inputs, &shape);
        x = x.kind == OPERAND_FLOW ? as_reals(lowering, x) : x;
        x = emit_binary(lowering, emit_binary(lowering, x, zero, MODE_SUB), scale, MODE_PROD);
    }
    lowering->type = result;
    return x;
}

static QuantizeInputs inputs_of_node(Lowering *lowering, size_t data)
{
    if (node_integer(lowering->node, "block_size", 0) < 0)
        lowering_invalid(lowering, "its block_size is negative");
    return quantize_inputs(lowering, lowering->node, data, 1, 2);
}

static Operand quantize_linear(Lowering *lowering)
{
    QuantizeInputs inputs = inputs_of_node(lowering, NO_INPUT);
    inputs.element = edge_element(lowering->graph, lowering->node->outputs.items[0]);
    return emit_quantize(lowering, lowering_input(lowering, 0), &inputs);
}

static Operand dequantize_linear(Lowering *lowering)
{
    QuantizeInputs inputs = inputs_of_node(lowering, 0);
    const Edge *edge = &lowering->graph->edges.items[lowering->node->inputs.items[0]];
    if (edge->element == ELEMENT_OTHER && (edge->constant || edge->input))
        return lowering_unsupported(lowering, "we dequantise only integers of 8 bits or more");
    return emit_dequantize(lowering, lowering_input(lowering, 0), &inputs);
}

static Operand dynamic_quantize_linear(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    Step measure = emit_begin(KIND_QUANTIZE_RANGE), step = emit_begin(KIND_QUANTIZE);
    emit_read(lowering, &measure, emit_as_stored(lowering, x));
    measure.layer.output = (Tensor){TYPE_F32, LAYOUT_BF};
    Operand range = emit_finish(lowering, &measure);
    step.layer.dynamic = true;
    step.inputs[1] = range.flow;
    step.quantization.input = UNQUANTIZED;
    Operand bytes = finish_step(lowering, &step, x, TYPE_U8);
    Operand whole = emit_convert(lowering, bytes, lowering->type);
    lowering->type = TYPE_F32;
    for (int64_t i = 0; i < RANGE_VALUES && !lowering_failed(lowering); i++) {
        Operand part = emit_take(lowering, range, 1, &(Stretches){&(Stretch){i, 1, 1}, 1}, 0);
        lowering_set_output(lowering, 1 + (size_t)i, emit_reshape(part, &(Shape){0}));
    }
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    lowering->network->roundings++;
    // For the operators that take all three outputs.
    lowering->network->flows.items[whole.flow].bytes =
        (ByteSource){true, bytes.flow, UNQUANTIZED, .range = range.flow};
    return whole;
}

#define BOTH "axis block_size output_dtype"

const Operator quantize_operators[] = {
    {"DequantizeLinear", dequantize_linear, "DSs", BOTH},
    {"DynamicQuantizeLinear", dynamic_quantize_linear, "D"},
    // `saturate` counts only for floats of 8 bits.
    {"QuantizeLinear", quantize_linear, "DSs", BOTH " precision saturate"},
    {"com.microsoft.DequantizeLinear", dequantize_linear, "DSs", "axis"},
    {"com.microsoft.QuantizeLinear", quantize_linear, "DSs", "axis"},
    {0},
};
