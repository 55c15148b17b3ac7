#include "model/lower/passes.h"

#include "base/file.h"
#include "model/lower/emit.h"
#include "model/lower/override/override.h"
#include "model/lower/patterns/pattern.h"

// A few bytes of a file can ask for any amount of work, so there are allowances: a fixed part, and
// one that grows with the file.
#define DECIDING_BYTES (16 * MEBIBYTE)
enum { DECIDING_BYTES_PER_BYTE = 4 };
enum { FREE_STEPS = 16384, STEPS_PER_CONNECTION = 4, MOST_STEPS = 4 * MAX_LAYERS };

static void skip_node(Lowering *lowering, const char *reason)
{
    Network *network = lowering->network;
    if (reason) {
        int node = (int)(lowering->node - lowering->graph->nodes.items);
        vector_push(&network->unsupported, (Unsupported){node, xstrdup(reason)});
        if (lowering->state == LOWERING_REFUSED)
            lowering->refusals[node] = vector_last(&network->unsupported)->reason;
    } else {
        network->unreached++;
    }
    for (size_t i = 0; i < lowering->node->inputs.count; i++)
        if (lowering_has_input(lowering, i) && lowering_input(lowering, i).kind == OPERAND_FLOW)
            network->flows.items[lowering_input(lowering, i).flow].kept = true;
    unsupported_shapes_infer(lowering);
}

// IR's shapes come from OpenVINO's own inference, where ONNX's come from an exporter. So if we
// infer another, we would compute something else too.
static void check_against_file(Lowering *lowering, const Shape *inferred)
{
    Shape declared;
    bool other_batch =
        lowering->file_batch != SIZE_DYNAMIC && lowering->file_batch != lowering->batch;
    if (lowering->graph->dialect != DIALECT_OPENVINO || other_batch ||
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

static Operand lower_or_recognize(Lowering *lowering, const Operator *row)
{
    Operand result;
    if (pattern_norm(lowering, &result) || pattern_rotation(lowering, &result) ||
        pattern_attention(lowering, &result) || quantized_match_scaled_product(lowering, &result))
        return result;
    size_t first = lowering->network->steps.count;
    result = row->lower(lowering);
    quantized_weights_find(lowering, first);
    return result;
}

static void apply_operator(Lowering *lowering, const Operator *row)
{
    const Node *node = lowering->node;
    if (!operator_check(row, lowering))
        return;
    lowering->variant = row->variant;
    bool wide = node_gives_any(node, lowering->masking) || node_gives_any(node, lowering->angles) ||
                (lowering->f32_nodes && lowering->f32_nodes[node - lowering->graph->nodes.items]);
    DataType type = wide ? TYPE_F32 : lowering->network->type;
    lowering->type = type;
    Operand result = emit_convert(lowering, lower_or_recognize(lowering, row), type);
    lowering_check_shape(lowering, &result.array.shape);
    check_against_file(lowering, &result.array.shape);
    if (!lowering_failed(lowering))
        lowering_set_output(lowering, 0, result);
    for (size_t i = 1; i < node->outputs.count; i++) {
        int edge = node->outputs.items[i];
        if (edge != NOWHERE && lowering->operands[edge].kind == OPERAND_UNKNOWN &&
            lowering->graph->edges.items[edge].read)
            lowering_unsupported(lowering, "its output %zu is used, but we don't compute it",
                                 i + 1);
    }
    if (!lowering_failed(lowering))
        host_work_finish_node(lowering);
    override_check_node(lowering);
    for (size_t i = 0; lowering->state == LOWERING_REFUSED && i < node->outputs.count; i++)
        lowering_set_output(lowering, i, UNKNOWN_OPERAND);
}

static bool lower_node(Lowering *lowering, const Node *node)
{
    static const char *const recurrent[] = {"GRU",  "GRUCell",  "GRUSequence",
                                            "LSTM", "LSTMCell", "LSTMSequence",
                                            "RNN",  "RNNCell",  "RNNSequence"};
    const Operator *row = operator_find(node->operation);
    Network *network = lowering->network;
    lowering->node = node;
    lowering->pool = node_gives_any(node, lowering->deciding) ? &network->deciding : &network->pool;
    lowering->state = LOWERING_OK;
    lowering->mixed = false;
    if (!row) {
        skip_node(lowering, names_find(&(Names)NAMES("operator", recurrent), node->operation) >= 0
                                ? "recurrent layers have no kernel"
                                : "there is no kernel for this operator");
    } else if (lowering_count_inputs(lowering, OPERAND_UNKNOWN)) {
        skip_node(lowering, NULL);
    } else {
        apply_operator(lowering, row);
        // What the file says of the shapes after an unsupported node needn't hold for other inputs.
        if (lowering->state == LOWERING_INVALID && lowering->base && network->unsupported.count)
            lowering->state = LOWERING_UNSUPPORTED;
        if (lowering->state == LOWERING_UNSUPPORTED || lowering->state == LOWERING_REFUSED)
            skip_node(lowering, lowering->error->message);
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
    if (operand.kind == OPERAND_FLOW && network->flows.items[operand.flow].from_host) {
        operand.kind = OPERAND_CONSTANT;
        operand.array.data = network->flows.items[operand.flow].constant.data;
    }
    // A graph that only reshapes its input still has a layer to run.
    if (operand.kind == OPERAND_FLOW && network->flows.items[operand.flow].origin == FLOW_INPUT)
        operand = emit_copy(lowering, operand);
    // Quantised tensors are floats between nodes.
    if (operand.kind == OPERAND_FLOW && network->roundings > 0)
        operand.array.integer |= element_is_integer(edge->element);
    Port port = {edge->name, operand.array, operand.kind == OPERAND_FLOW ? operand.flow : NOWHERE,
                 .shaped = operand.kind != OPERAND_UNKNOWN};
    if (port.flow != NOWHERE)
        network->flows.items[port.flow].kept = true;
    vector_push(&network->outputs, port);
}

static bool add_inner_output(Lowering *lowering, const char *name)
{
    size_t edge;
    if (!map_get(&lowering->graph->edges_by_name, name, &edge))
        return error_set(lowering->error, ERROR_USAGE, "the model has no tensor '%s'", name);
    add_output(lowering, (int)edge);
    Port *port = vector_last(&lowering->network->outputs);
    port->inner = true;
    port->array.integer |= port->flow != NOWHERE && element_is_integer(lowering->elements[edge]);
    return !lowering_failed(lowering);
}

static void set_allowances(Lowering *lowering)
{
    Pool *pool = &lowering->network->deciding;
    pool->limit = DECIDING_BYTES + DECIDING_BYTES_PER_BYTE * lowering->graph->pool.bytes;
    pool->holds = "constants that its shapes and settings come from";
    size_t steps = FREE_STEPS;
    vector_each (node, &lowering->graph->nodes)
        steps += STEPS_PER_CONNECTION * (node->inputs.count + node->outputs.count);
    lowering->most_steps = steps < MOST_STEPS ? steps : MOST_STEPS;
}

static void begin(Lowering *lowering)
{
    const Graph *graph = lowering->graph;
    lowering->operands = xcalloc(graph->edges.count, sizeof *lowering->operands);
    lowering->borders = xcalloc(graph->edges.count, sizeof *lowering->borders);
    lowering->from_input = xcalloc(graph->edges.count, sizeof *lowering->from_input);
    lowering->refusals = xcalloc(graph->nodes.count + 1, sizeof *lowering->refusals);
    lowering->on_host = edge_uses_on_host(graph);
    lowering->angles = edge_uses_angles(graph);
    lowering->exact = edge_uses_exact(graph);
    lowering->masking = edge_uses_masking(graph, lowering->network->type);
    lowering->elements = edge_elements(graph);
    set_allowances(lowering);
    for (size_t i = 0; i < graph->edges.count; i++)
        if (graph->edges.items[i].constant)
            lowering->operands[i] = (Operand){OPERAND_CONSTANT, graph->edges.items[i].array};
    inputs_add_operands(lowering);
    lowering->deciding = edge_uses_deciding(lowering);
}

static void lowering_free(Lowering *lowering)
{
    free(lowering->operands);
    free(lowering->borders);
    free(lowering->from_input);
    free(lowering->refusals);
    free(lowering->on_host);
    free(lowering->angles);
    free(lowering->exact);
    free(lowering->masking);
    free(lowering->elements);
    free(lowering->symbol_sizes);
    free(lowering->deciding);
}

// The network has its inputs. There are at most two bases: see override.h.
static bool lower_nodes(Lowering *lowering) // NOLINT(misc-no-recursion)
{
    const Network *network = lowering->network;
    SCOPED_WITH(network_free)
    Network original = {network->graph, network->type, .pool.dry = network->pool.dry};
    SCOPED_WITH(lowering_free)
    Lowering base = {&original, network->graph, .error = lowering->error};
    bool overridden = inputs_make_base(lowering, &base);
    bool ok = !overridden || lower_nodes(&base);
    lowering->base = overridden ? &base : NULL;
    begin(lowering);
    vector_each (node, &lowering->graph->nodes)
        ok = ok && lower_node(lowering, node);
    lowering->base = NULL;
    return ok;
}

bool lower_graph(Network *network, const NetworkSettings *settings, const Array *given,
                 const bool *f32_nodes, Error *error)
{
    const Graph *graph = network->graph;
    SCOPED_WITH(lowering_free)
    Lowering lowering = {network, graph, .f32_nodes = f32_nodes, .error = error};
    bool ok = inputs_resolve(network, settings, given, error) && lower_nodes(&lowering);
    for (size_t i = 0; ok && i < graph->outputs.count; i++) {
        add_output(&lowering, graph->outputs.items[i]);
        ok = !lowering_failed(&lowering);
    }
    vector_each (name, &settings->inner_outputs)
        ok = ok && add_inner_output(&lowering, *name);
    return ok;
}
