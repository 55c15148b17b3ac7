#include "model/lower/passes.h"

#include "model/lower/emit.h"
#include "model/lower/override/override.h"

// clang-format off
// Their output has the shape of their first input.
static const char *const keeping[] = {
    "BatchNormalization", "Cast", "CastLike", "Ceil", "Clip", "Cos", "CumSum", "DequantizeLinear",
    "Dropout", "DynamicQuantizeLinear", "Erf", "Exp", "FakeQuantize", "Floor", "Gelu",
    "GroupNormalization", "Hardmax", "InstanceNormalization", "IsNaN", "LayerNormalization", "Log",
    "LpNormalization", "LRN", "MeanVarianceNormalization", "MVN", "NormalizeL2", "Not",
    "QuantizeLinear", "Reciprocal", "RMSNormalization", "Round", "Shrink", "Sign", "Sin", "Sqrt",
    "Swish", "Tan", "Trilu",
};
// Theirs has the shape that all their inputs broadcast to.
static const char *const broadcasting[] = {
    "Add", "And", "Div", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Max", "Min",
    "Mod", "Mul", "Or", "Pow", "SquaredDifference", "Sub", "Where", "Xor",
};
// clang-format on

// Of the first `count` inputs.
static bool broadcast_inputs(const Lowering *lowering, size_t count, Shape *shape)
{
    *shape = (Shape){0};
    for (size_t i = 0; i < count; i++) {
        Operand operand =
            lowering_has_input(lowering, i) ? lowering_input(lowering, i) : UNKNOWN_OPERAND;
        Shape so_far = *shape;
        if (operand.kind == OPERAND_UNKNOWN ||
            !shape_broadcast(&so_far, &operand.array.shape, shape))
            return false;
    }
    return count;
}

static bool infer_shape(const Lowering *lowering, Shape *shape)
{
    const Node *node = lowering->node;
    if (names_find(&(Names)NAMES("operator", keeping), node->operation) >= 0)
        return broadcast_inputs(lowering, 1, shape);
    return names_find(&(Names)NAMES("operator", broadcasting), node->operation) >= 0 &&
           broadcast_inputs(lowering, node->inputs.count, shape);
}

void unsupported_shapes_infer(Lowering *lowering)
{
    const Node *node = lowering->node;
    size_t constants = lowering_count_inputs(lowering, OPERAND_CONSTANT);
    for (size_t i = 0; i < node->outputs.count; i++) {
        int edge = node->outputs.items[i];
        if (edge == NOWHERE || lowering->operands[edge].kind != OPERAND_UNKNOWN)
            continue;
        Array array = {.integer = lowering->graph->edges.items[edge].array.integer};
        bool known = (i == 0 && infer_shape(lowering, &array.shape)) ||
                     batch_expected_shape(lowering, edge, &array.shape) ||
                     lowering_declared_shape(lowering, i, &array.shape);
        if (!known || !shape_check(&array.shape, IGNORE_ERROR))
            continue;
        lowering->operands[edge] = constants && constants == node->inputs.count
                                       ? (Operand){OPERAND_CONSTANT, array}
                                       : emit_source(lowering, FLOW_MISSING, &array);
    }
    vector_each (edge, &node->outputs)
        if (*edge != NOWHERE)
            batch_locate_samples(lowering, *edge);
}
