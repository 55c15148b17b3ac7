// Operators that take quantised tensors. Each is lowered as its float operator, between
// dequantising and quantising.
#include "model/lower/operators/quantize.h"

#include "model/lower/operators/window.h"
#include "model/lower/passes.h"
#include "model/lower/patterns/pattern.h"

#include <string.h>

// Those that have a float operator of the same attributes.
enum { ADD, MULTIPLY, SIGMOID, LEAKY_RELU, SOFTMAX, AVERAGE_POOL, GLOBAL_POOL, CONCAT, WHERE };

static Operand lower_as(Lowering *lowering, const char *operation, const Operand *inputs,
                        size_t count)
{
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    const Operator *row = operator_find(operation);
    lowering->variant = row->variant;
    lowering->substitutes = inputs;
    lowering->substitute_count = count;
    Operand result = row->lower(lowering);
    lowering->substitutes = NULL;
    return result;
}

// The input at that position, which its scale and its zero point follow.
static Operand dequantized(Lowering *lowering, size_t position, int64_t axis)
{
    QuantizeInputs inputs =
        quantize_inputs(lowering, lowering->node, position, position + 1, position + 2);
    inputs.axis = axis;
    if (!lowering_has_input(lowering, position))
        return lowering_invalid(lowering, "its input %zu is missing", position + 1);
    return emit_dequantize(lowering, lowering_input(lowering, position), &inputs);
}

// Without a zero point, it has the type of the input at `like`.
static Operand quantized(Lowering *lowering, Operand x, size_t scale, size_t like)
{
    QuantizeInputs inputs = quantize_inputs(lowering, lowering->node, like, scale, scale + 1);
    if (!lowering_has_input(lowering, scale + 1))
        inputs.element =
            quantize_inputs(lowering, lowering->node, like, NO_INPUT, like + 2).element;
    inputs.axis = -2; // a product's rows
    return emit_quantize(lowering, x, &inputs);
}

// `operands` has a float input, quantised weights, and perhaps a float bias.
static Operand with_weights(Lowering *lowering, const char *operation, Operand *operands,
                            size_t count, QuantizeInputs *weights)
{
    int rank = operands[1].array.shape.rank;
    bool by_rows = strcmp(operation, "Conv") == 0 || node_integer(lowering->node, "transB", 0);
    weights->axis = by_rows ? 0 : rank - 1;
    bool constant = operands[1].kind == OPERAND_CONSTANT;
    operands[1] = emit_dequantize(lowering, operands[1], weights);
    size_t first = lowering->network->steps.count;
    Operand result = lower_as(lowering, operation, operands, count);
    if (constant)
        quantized_weights_note(lowering, first, weights, rank, (int)weights->axis);
    return result;
}

static Operand as_list(Operand operand)
{
    return emit_reshape(operand, &(Shape){1, {array_count(&operand.array)}});
}

// QLinearConv, QLinearMatMul and QGemm. A bias is in steps of the product of the scales.
static Operand linear_product(Lowering *lowering, const char *operation, size_t bias, size_t output)
{
    QuantizeInputs weights = quantize_inputs(lowering, lowering->node, 3, 4, 5);
    Operand operands[] = {dequantized(lowering, 0, -2), lowering_input(lowering, 3), {0}};
    if (lowering_has_input(lowering, bias)) {
        Operand alpha = emit_scalar(lowering, node_real(lowering->node, "alpha", 1));
        Operand step = emit_binary(lowering, lowering_input(lowering, 1), alpha, MODE_PROD);
        step = emit_binary(lowering, step, as_list(weights.scale), MODE_PROD);
        operands[2] = emit_binary(lowering, step, lowering_input(lowering, bias), MODE_PROD);
    }
    Operand result = with_weights(lowering, operation, operands,
                                  2 + lowering_has_input(lowering, bias), &weights);
    return lowering_has_input(lowering, output) ? quantized(lowering, result, output, 0) : result;
}

static Operand linear_convolution(Lowering *lowering)
{
    return linear_product(lowering, "Conv", 8, 6);
}

static Operand linear_matmul(Lowering *lowering)
{
    return linear_product(lowering, "MatMul", NO_INPUT, 6);
}

static Operand linear_gemm(Lowering *lowering)
{
    return linear_product(lowering, "Gemm", 6, 7);
}

static Operand linear_operator(Lowering *lowering)
{
    static const char *const operations[] = {
        "Add",    "Mul",  "Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool",
        "Concat", "Where"};
    int which = lowering->variant;
    size_t first = which == CONCAT ? 2 : which == WHERE, count = which == WHERE;
    size_t end = which == CONCAT ? lowering->node->inputs.count
                                 : first + (which <= MULTIPLY || which == WHERE ? 6 : 3);
    if (node_integer(lowering->node, "channels_last", 0))
        return lowering_unsupported(lowering, "it has its features last");
    SCOPED Operand *operands = xcalloc(end, sizeof *operands);
    operands[0] = lowering_input(lowering, 0);
    for (size_t position = first; position < end; position += 3)
        operands[count++] = dequantized(lowering, position, 1);
    Operand result = lower_as(lowering, operations[which], operands, count);
    return quantized(lowering, result, which == CONCAT ? 0 : end, first);
}

// ConvInteger and MatMulInteger, of an input that is already dequantised.
static Operand integer_product(Lowering *lowering, Operand x, const Operand *weights_scale)
{
    QuantizeInputs weights = quantize_inputs(lowering, lowering->node, 1, NO_INPUT, 3);
    weights.scale = weights_scale ? *weights_scale : weights.scale;
    bool convolves = strcmp(lowering->node->operation, "ConvInteger") == 0;
    return with_weights(lowering, convolves ? "Conv" : "MatMul",
                        (Operand[]){x, lowering_input(lowering, 1)}, 2, &weights);
}

static Operand raw_product(Lowering *lowering)
{
    QuantizeInputs inputs = quantize_inputs(lowering, lowering->node, 0, NO_INPUT, 2);
    inputs.axis = -2;
    lowering->type = TYPE_F32; // its sums are too large for a half
    Operand x = emit_dequantize(lowering, lowering_input(lowering, 0), &inputs);
    return EMIT_FORMULA(lowering, true, "in", integer_product(lowering, x, NULL));
}

// The floats that a DynamicQuantizeLinear's three outputs stand for.
static Operand dequantized_dynamically(Lowering *lowering, const Node *quantize)
{
    const int *edges = quantize->outputs.items;
    Operand whole = lowering->operands[edges[0]];
    QuantizeInputs inputs = {lowering->operands[edges[1]], lowering->operands[edges[2]],
                             ELEMENT_U8};
    Operand x = emit_convert(lowering, emit_dequantize(lowering, whole, &inputs), lowering->type);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Flow *flows = lowering->network->flows.items;
    flows[x.flow].bytes = flows[whole.flow].bytes;
    flows[x.flow].bytes.dynamic = true;
    return x;
}

// The constant that the edge multiplies the quantisation's scale by, if it has one value or one for
// each column of a matrix product. Otherwise NULL.
static const Operand *find_weights_scale(const Lowering *lowering, int edge, const Node *quantize,
                                         const Node *product)
{
    const Node *scales = edge_producer(lowering->graph, edge, "Mul");
    for (size_t i = 0; scales && scales->inputs.count == 2 && i < 2; i++) {
        const Operand *scale = &lowering->operands[scales->inputs.items[!i]];
        const Shape *weights = &lowering->operands[node_input(product, 1)].array.shape;
        bool fits = array_count(&scale->array) == 1 ||
                    (weights->rank == 2 && array_count(&scale->array) == weights->size[1]);
        if (scales->inputs.items[i] == quantize->outputs.items[1] && fits &&
            scale->kind == OPERAND_CONSTANT && scale->array.shape.rank <= 1)
            return scale;
    }
    return NULL;
}

// Dynamic quantisation scales a product's sums in a Mul after it, by way of a Cast.
bool quantized_match_scaled_product(Lowering *lowering, Operand *result)
{
    const Graph *graph = lowering->graph;
    const Node *node = lowering->node;
    for (size_t i = 0; strcmp(node->operation, "Mul") == 0 && i < 2; i++) {
        const Node *cast = edge_producer(graph, node_input(node, i), "Cast");
        int sums = cast ? node_input(cast, 0) : NOWHERE;
        const Node *product = edge_producer(graph, sums, "MatMulInteger");
        product = product ? product : edge_producer(graph, sums, "ConvInteger");
        const Node *quantize =
            product ? edge_producer(graph, node_input(product, 0), "DynamicQuantizeLinear") : NULL;
        if (!quantize || quantize->outputs.count < 3 || lowering_input(lowering, i).array.integer ||
            !pattern_producer(lowering, sums, product->operation) ||
            !pattern_producer(lowering, node_input(product, 0), quantize->operation) ||
            node_input(product, 2) == NOWHERE ||
            node_input(product, 0) != quantize->outputs.items[0] ||
            node_input(product, 2) != quantize->outputs.items[2])
            continue;
        const Operand *scale =
            find_weights_scale(lowering, node_input(node, !i), quantize, product);
        if (!scale || !lowering->operands[sums].array.shape.rank)
            continue;
        lowering->node = product;
        *result = integer_product(lowering, dequantized_dynamically(lowering, quantize), scale);
        lowering->node = node;
        if (!lowering_failed(lowering)) {
            Positions *nodes = &vector_last(&lowering->network->steps)->nodes;
            vector_push(nodes, (int)(cast - graph->nodes.items));
            vector_push(nodes, (int)(node - graph->nodes.items));
        }
        return true;
    }
    return false;
}

#define CONVOLUTION_ATTRIBUTES WINDOW_ATTRIBUTES "group"

const Operator quantized_operators[] = {
    // A zero point that dynamic quantisation computes is data.
    {"ConvInteger", raw_product, "DWds", CONVOLUTION_ATTRIBUTES},
    {"MatMulInteger", raw_product, "DWds"},
    {"QLinearConv", linear_convolution, "DSSWSSSSw", CONVOLUTION_ATTRIBUTES},
    {"QLinearMatMul", linear_matmul, "DSSWSSSS"},
    {"com.microsoft.QGemm", linear_gemm, "DSSWSSwss", "alpha transA transB"},
    {"com.microsoft.QLinearAdd", linear_operator, "DSsDSsSs", NULL, ADD},
    {"com.microsoft.QLinearAveragePool", linear_operator, "DSsSs",
     WINDOW_ATTRIBUTES "ceil_mode channels_last count_include_pad", AVERAGE_POOL},
    {"com.microsoft.QLinearConcat", linear_operator, "SSD+", "axis", CONCAT},
    {"com.microsoft.QLinearGlobalAveragePool", linear_operator, "DSSSS", "channels_last",
     GLOBAL_POOL},
    {"com.microsoft.QLinearLeakyRelu", linear_operator, "DSsSs", "alpha", LEAKY_RELU},
    {"com.microsoft.QLinearMul", linear_operator, "DSsDSsSs", NULL, MULTIPLY},
    {"com.microsoft.QLinearSigmoid", linear_operator, "DSsSs", NULL, SIGMOID},
    {"com.microsoft.QLinearSoftmax", linear_operator, "DSsSS", "axis opset", SOFTMAX},
    {"com.microsoft.QLinearWhere", linear_operator, "DDSSDSSSS", NULL, WHERE},
    {0},
};
