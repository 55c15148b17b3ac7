#include "model/lower/lower.h"

#include "model/lower/emit.h"

#include <string.h>

// Operators that we lack, but whose output is known to have their first input's shape.
static bool keeps_shape(const Node *node)
{
    static const char *const operations[] = {
        "BatchNormalization",
        "Cast",
        "Ceil",
        "Clip",
        "Cos",
        "CumSum",
        "DequantizeLinear",
        "Dropout",
        "Erf",
        "Exp",
        "FakeQuantize",
        "Floor",
        "Gelu",
        "GroupNormalization",
        "Hardmax",
        "InstanceNormalization",
        "LayerNormalization",
        "Log",

        "LpNormalization",
        "LRN",
        "MeanVarianceNormalization",
        "MVN",
        "NormalizeL2",
        "Pow",
        "QuantizeLinear",
        "Reciprocal",
        "Round",
        "Shrink",
        "Sign",
        "Sin",
        "Sqrt",
        "Swish",
        "Tan",
    };
    static const Names names = NAMES("operator", operations);
    return names_find(&names, node->operation) >= 0;
}

// The inputs that are of a kind.
static size_t count_inputs(const Lowering *lowering, OperandKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < lowering->node->inputs.count; i++)
        count += lowering_has_input(lowering, i) && lowering_input(lowering, i).kind == kind;
    return count;
}

// Gives the outputs of a node that can't run whatever shapes can be known without it.
static void bridge_outputs(Lowering *lowering)
{
    const Node *node = lowering->node;
    bool constant =
        node->inputs.count && count_inputs(lowering, OPERAND_CONSTANT) == node->inputs.count;
    for (size_t i = 0; i < node->outputs.count; i++) {
        int edge = node->outputs.items[i];
        if (edge == NOWHERE || lowering->operands[edge].kind != OPERAND_UNKNOWN)
            continue;
        Array array = {.integer = lowering->graph->edges.items[edge].array.integer};
        Error unused;
        if (i == 0 && keeps_shape(node) && lowering_has_input(lowering, 0) &&
            lowering_input(lowering, 0).kind != OPERAND_UNKNOWN)
            array.shape = lowering_input(lowering, 0).array.shape;
        else if (!lowering_declared_shape(lowering, i, &array.shape) ||
                 !shape_check(&array.shape, &unused))
            continue;
        lowering->operands[edge] = constant ? (Operand){OPERAND_CONSTANT, array}
                                            : emit_source(lowering, FLOW_MISSING, &array);
    }
}

static void give_up(Lowering *lowering, const char *reason)
{
    Network *network = lowering->network;
    if (reason) {
        int node = (int)(lowering->node - lowering->graph->nodes.items);
        vector_push(&network->unsupported, (Unsupported){node, xstrdup(reason)});
    } else {
        network->unreached++;
    }
    for (size_t i = 0; i < lowering->node->inputs.count; i++)
        if (lowering_has_input(lowering, i) && lowering_input(lowering, i).kind == OPERAND_FLOW)
            network->flows.items[lowering_input(lowering, i).flow].kept = true;
    bridge_outputs(lowering);
}

static bool is_read(const Graph *graph, int edge)
{
    vector_each (output, &graph->outputs)
        if (*output == edge)
            return true;
    vector_each (node, &graph->nodes)
        vector_each (input, &node->inputs)
            if (*input == edge)
                return true;
    return false;
}

// Where we infer another shape than the file has, we would compute something else too.
static void check_against_file(Lowering *lowering, const Shape *inferred)
{
    Shape declared;
    bool other_batch =
        lowering->file_batch != SIZE_DYNAMIC && lowering->file_batch != lowering->batch;
    if (!lowering->graph->shapes_binding || other_batch ||
        !lowering_declared_shape(lowering, 0, &declared))
        return;
    bool same = declared.rank == inferred->rank;
    for (int axis = 1; same && axis < declared.rank; axis++)
        same = declared.size[axis] == SIZE_DYNAMIC || declared.size[axis] == inferred->size[axis];
    if (!same) {
        lowering_unsupported(lowering, "the file says that it gives %s, but we would compute %s",
                             shape_text(&declared).text, shape_text(inferred).text);
    }
}

static void apply_operator(Lowering *lowering, const Operator *row)
{
    const Node *node = lowering->node;
    size_t required = (size_t)row->least_inputs;
    if (row->data_inputs == ALL_INPUTS && node->inputs.count > required)
        required = node->inputs.count;
    for (size_t i = 0; i < required; i++)
        if (!lowering_has_input(lowering, i))
            lowering_invalid(lowering, "its input %zu is missing", i + 1);
    if (lowering_failed(lowering))
        return;
    lowering->variant = row->variant;
    Operand result = row->lower(lowering);
    check_against_file(lowering, &result.array.shape);
    if (!lowering_failed(lowering))
        lowering_set_output(lowering, 0, result);
    for (size_t i = 1; i < node->outputs.count; i++) {
        int edge = node->outputs.items[i];
        if (edge != NOWHERE && lowering->operands[edge].kind == OPERAND_UNKNOWN &&
            is_read(lowering->graph, edge))
            lowering_unsupported(lowering, "its output %zu is used, but we don't compute it",
                                 i + 1);
    }
}

static bool lower_node(Lowering *lowering, const Node *node)
{
    const Operator *row = lowering_find_operator(node->operation);
    lowering->node = node;
    lowering->state = LOWERING_OK;
    if (!row) {
        give_up(lowering, "there is no kernel for this operator");
    } else if (count_inputs(lowering, OPERAND_UNKNOWN)) {
        give_up(lowering, NULL);
    } else {
        apply_operator(lowering, row);
        if (lowering->state == LOWERING_UNSUPPORTED)
            give_up(lowering, lowering->error->message);
    }
    return lowering->state != LOWERING_INVALID ||
           error_prefix(lowering->error, "%s node '%s'", node->type, node->name);
}

static void add_output(Lowering *lowering, int position)
{
    Network *network = lowering->network;
    const Edge *edge = &lowering->graph->edges.items[position];
    Operand operand = lowering->operands[position];
    lowering->node =
        edge->producer == NOWHERE ? NULL : &lowering->graph->nodes.items[edge->producer];
    lowering->state = LOWERING_OK;
    // A graph that only reshapes its input still has a layer to run.
    if (operand.kind == OPERAND_FLOW && network->flows.items[operand.flow].origin == FLOW_INPUT)
        operand = emit_copy(lowering, operand);
    Port port = {edge->name, operand.array, operand.kind == OPERAND_FLOW ? operand.flow : NOWHERE};
    if (port.flow != NOWHERE)
        network->flows.items[port.flow].kept = true;
    vector_push(&network->outputs, port);
}

static void add_constants(Lowering *lowering)
{
    for (size_t i = 0; i < lowering->graph->edges.count; i++) {
        const Edge *edge = &lowering->graph->edges.items[i];
        if (edge->constant)
            lowering->operands[i] = (Operand){OPERAND_CONSTANT, edge->array};
    }
}

bool lower_graph(Network *network, const NetworkSettings *settings, const Array *given,
                 Error *error)
{
    const Graph *graph = network->graph;
    Lowering lowering = {network, graph, &network->pool, .error = error};
    lowering.operands = xcalloc(graph->edges.count, sizeof *lowering.operands);
    add_constants(&lowering);
    bool ok = lowering_add_inputs(&lowering, settings, given);
    vector_each (node, &graph->nodes)
        ok = ok && lower_node(&lowering, node);
    for (size_t i = 0; ok && i < graph->outputs.count; i++) {
        add_output(&lowering, graph->outputs.items[i]);
        ok = !lowering_failed(&lowering);
    }
    vector_free(&lowering.borders);
    free(lowering.operands);
    return ok;
}
