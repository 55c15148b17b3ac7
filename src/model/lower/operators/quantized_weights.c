// What the graph says of a tensor's quantisation, and of the weights that a node gets from it.
#include "model/lower/operators/quantize.h"

#include "layer/kind.h"
#include "model/lower/passes.h"

#include <string.h>

// Exporters put a few nodes between a constant and its use.
enum { MOST_NODES_BETWEEN = 8 };

int node_input(const Node *node, size_t position)
{
    return position < node->inputs.count ? node->inputs.items[position] : NOWHERE;
}

const Node *edge_producer(const Graph *graph, int edge, const char *operation)
{
    int producer = edge == NOWHERE ? NOWHERE : graph->edges.items[edge].producer;
    const Node *node = producer == NOWHERE ? NULL : &graph->nodes.items[producer];
    const char *domain_end = node ? strrchr(node->operation, '.') : NULL;
    return node && strcmp(domain_end ? domain_end + 1 : node->operation, operation) == 0 ? node
                                                                                         : NULL;
}

static bool keeps_element(const Graph *graph, int edge)
{
    static const char *const operations[] = {"Flatten", "Gather",    "Identity", "Reshape",
                                             "Squeeze", "Transpose", "Unsqueeze"};
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (edge_producer(graph, edge, operations[i]))
            return true;
    return false;
}

Element edge_element(const Graph *graph, int edge)
{
    for (int i = 0; i < MOST_NODES_BETWEEN && edge != NOWHERE; i++) {
        const Edge *known = &graph->edges.items[edge];
        if (known->producer == NOWHERE || edge_producer(graph, edge, "Constant") ||
            edge_producer(graph, edge, "ConstantOfShape"))
            return known->element;
        const Node *node = &graph->nodes.items[known->producer];
        bool quantizes = edge_producer(graph, edge, "QuantizeLinear");
        int64_t stated = node_integer(node, quantizes ? "output_dtype" : "to", ELEMENT_OTHER);
        if (edge_producer(graph, edge, "DynamicQuantizeLinear"))
            return ELEMENT_U8;
        if (quantizes && node_input(node, 2) == NOWHERE && !node_attribute(node, "output_dtype"))
            return ELEMENT_U8;
        if (!(quantizes ? node_input(node, 2) != NOWHERE : keeps_element(graph, edge)))
            return stated >= 0 && stated < ELEMENT_OTHER ? (Element)stated : ELEMENT_OTHER;
        edge = node_input(node, quantizes ? 2 : 0);
    }
    return ELEMENT_OTHER;
}

// Whether a run and a plan without one both know the edge's elements.
static bool is_fixed(const Lowering *lowering, int edge)
{
    if (edge == NOWHERE)
        return true;
    const Operand *operand = &lowering->operands[edge];
    return operand->kind == OPERAND_CONSTANT && operand->array.data &&
           !lowering->from_input[edge] &&
           (lowering->deciding[edge] || lowering->graph->edges.items[edge].constant);
}

QuantizeInputs quantize_inputs(const Lowering *lowering, const Node *node, size_t data,
                               size_t scale, size_t zero)
{
    static const float one = 1, nothing = 0;
    int scales = node_input(node, scale), zeros = node_input(node, zero);
    return (QuantizeInputs){
        scales == NOWHERE ? (Operand){OPERAND_CONSTANT, {.data = (void *)&one}}
                          : lowering->operands[scales],
        zeros == NOWHERE ? (Operand){OPERAND_CONSTANT, {.data = (void *)&nothing}}
                         : lowering->operands[zeros],
        edge_element(lowering->graph, zeros == NOWHERE ? node_input(node, data) : zeros),
        is_fixed(lowering, scales) && is_fixed(lowering, zeros),
        node_integer(node, "axis", 1),
        node_integer(node, "block_size", 0),
    };
}

static bool is_per_feature(const Operand *list, int64_t features, bool along_features)
{
    const Shape *shape = &list->array.shape;
    return list->kind == OPERAND_CONSTANT &&
           (shape_count(shape) == 1 ||
            (along_features && shape->rank == 1 && shape->size[0] == features));
}

static Array for_each_feature(Lowering *lowering, Operand list, int64_t features, double shift)
{
    list.array.shape = (Shape){1, {array_count(&list.array)}};
    return emit_fold(lowering, list, emit_scalar(lowering, shift), fold_add,
                     &(Array){{1, {features}}})
        .array;
}

void quantized_weights_note(Lowering *lowering, size_t first, const QuantizeInputs *inputs,
                            int rank, int axis)
{
    if ((inputs->element != ELEMENT_I8 && inputs->element != ELEMENT_U8) || inputs->block)
        return;
    bool along = inputs->axis == axis || inputs->axis == axis - rank;
    double shift = inputs->element == ELEMENT_U8 ? INT8_MIN : 0;
    for (size_t i = first; i < lowering->network->steps.count && !lowering_failed(lowering); i++) {
        Step *step = &lowering->network->steps.items[i];
        int64_t features =
            layer_has_weights(&step->layer) ? layer_output_features(&step->layer) : 0;
        if (!features || !is_per_feature(&inputs->scale, features, along) ||
            !is_per_feature(&inputs->zero, features, along))
            continue;
        StepQuantization *noted = &step->quantization;
        noted->weights_scales = for_each_feature(lowering, inputs->scale, features, 0);
        noted->weights_zeros = for_each_feature(lowering, inputs->zero, features, shift);
        noted->weights_zp = !inputs->fixed;
        for (int64_t f = 0; !noted->weights_zp && f < array_count(&inputs->zero.array); f++)
            noted->weights_zp = array_real(&inputs->zero.array, f) + shift != 0;
    }
}

// As a list. Returns whether it has one value, or one for each output feature: that is, for each
// of the weights' leading entries, or with `last`, for each entry of their last axis.
static bool make_list(Operand *operand, const Shape *weights, bool last)
{
    Shape *shape = &operand->array.shape;
    if (operand->kind != OPERAND_CONSTANT || shape->rank > weights->rank)
        return false;
    Shape wide = shape_widen(shape, weights->rank);
    int leading = 0;
    while (!last && leading < wide.rank && wide.size[leading] == weights->size[leading])
        leading++;
    *shape = (Shape){1, {shape_count(&wide)}};
    return shape->size[0] == 1 ||
           shape->size[0] == (last ? wide.size[wide.rank - 1] : shape_span(&wide, 0, leading));
}

// IR spells dequantised weights out, as (Convert(bytes) - zero points) × scales.
static bool find_spelt_out(const Lowering *lowering, int edge, int axis, QuantizeInputs *inputs)
{
    const Graph *graph = lowering->graph;
    int rank = lowering->operands[edge].array.shape.rank;
    const Node *reshape = axis == 0 ? edge_producer(graph, edge, "Reshape") : NULL;
    const Node *scaling = edge_producer(graph, reshape ? node_input(reshape, 0) : edge, "Mul");
    if (!scaling || (axis != 0 && rank != 2))
        return false;
    const Node *shift = edge_producer(graph, node_input(scaling, 0), "Sub");
    const Node *cast = edge_producer(graph, node_input(shift ? shift : scaling, 0), "Cast");
    const Node *zeros = shift ? edge_producer(graph, node_input(shift, 1), "Cast") : NULL;
    if (!cast || (shift && !zeros) || node_integer(cast, "to", 0) != ELEMENT_F32)
        return false;
    *inputs = quantize_inputs(lowering, zeros ? zeros : cast, 0, NO_INPUT, zeros ? 0 : NO_INPUT);
    inputs->scale = lowering->operands[node_input(scaling, 1)];
    inputs->axis = axis;
    const Shape *weights = &lowering->operands[node_input(cast, 0)].array.shape;
    return inputs->element == edge_element(graph, node_input(cast, 0)) &&
           shape_count(weights) == array_count(&lowering->operands[edge].array) &&
           make_list(&inputs->scale, weights, axis) && make_list(&inputs->zero, weights, axis);
}

void quantized_weights_find(Lowering *lowering, size_t first)
{
    static const char *const with_weights[] = {"Conv", "ConvTranspose", "Gemm", "MatMul"};
    const Graph *graph = lowering->graph;
    const Node *node = lowering->node;
    int edge = node_input(node, 1);
    if (edge == NOWHERE || lowering->operands[edge].kind != OPERAND_CONSTANT ||
        names_find(&(Names)NAMES("operator", with_weights), node->operation) < 0)
        return;
    int rank = lowering->operands[edge].array.shape.rank;
    int axis = rank == 2 ? !node_integer(node, "transB", 0)
                         : strcmp(node->operation, "ConvTranspose") == 0;
    const Node *transpose = rank == 2 ? edge_producer(graph, edge, "Transpose") : NULL;
    if (transpose) {
        const Attribute *order = node_attribute(transpose, "perm");
        if (transpose->inputs.count > 1)
            return;
        if (!order || (array_count(&order->numbers) && array_integer(&order->numbers, 0) != 0))
            axis = !axis;
        edge = node_input(transpose, 0);
    }
    const Node *dequantize = edge_producer(graph, edge, "DequantizeLinear");
    QuantizeInputs inputs;
    if (dequantize)
        inputs = quantize_inputs(lowering, dequantize, 0, 1, 2);
    if (dequantize || find_spelt_out(lowering, edge, axis, &inputs))
        quantized_weights_note(lowering, first, &inputs, rank, axis);
}
