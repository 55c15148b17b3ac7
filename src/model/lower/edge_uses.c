#include "model/lower/passes.h"

#include "model/lower/operator.h"

#include <string.h>

bool *edge_uses_data(const Graph *graph)
{
    bool *data = xcalloc(graph->edges.count, sizeof *data);
    vector_each (output, &graph->outputs)
        data[*output] = true;
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        if (!node_gives_any(node, data))
            continue;
        const Operator *row = operator_find(node->operation);
        vector_each (input, &node->inputs) {
            Role role = operator_role(row, (size_t)(input - node->inputs.items));
            if (*input != NOWHERE && role != ROLE_WEIGHTS && role != ROLE_SETTING)
                data[*input] = true;
        }
    }
    return data;
}

bool *edge_uses_on_host(const Graph *graph)
{
    bool *on_host = xcalloc(graph->edges.count, sizeof *on_host);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        const Operator *row = operator_find(node->operation);
        bool folds = node_gives_any(node, on_host);
        vector_each (input, &node->inputs) {
            Role role = operator_role(row, (size_t)(input - node->inputs.items));
            if (*input != NOWHERE && role != ROLE_MEASURED && (folds || role != ROLE_DATA))
                on_host[*input] = true;
        }
    }
    return on_host;
}

bool *edge_uses_indices(const Graph *graph)
{
    bool *indices = xcalloc(graph->edges.count, sizeof *indices);
    for (size_t i = 0; i < graph->edges.count; i++)
        indices[i] = graph->edges.items[i].read;
    vector_each (node, &graph->nodes) {
        const Operator *row = operator_find(node->operation);
        vector_each (input, &node->inputs) {
            size_t position = (size_t)(input - node->inputs.items);
            bool gathers = position == 1 && strcmp(node->operation, "Gather") == 0;
            if (*input != NOWHERE && !gathers && operator_role(row, position) != ROLE_MEASURED)
                indices[*input] = false;
        }
    }
    return indices;
}

// Whether its elements depend on the data that a run is given. Without operands, any input is data.
static bool *find_varying(const Graph *graph, const Operand *operands)
{
    bool *varying = xcalloc(graph->edges.count, sizeof *varying);
    vector_each (input, &graph->inputs)
        varying[*input] = !operands || operands[*input].kind == OPERAND_FLOW;
    vector_each (node, &graph->nodes) {
        bool varies = false;
        vector_each (input, &node->inputs)
            varies = varies || (*input != NOWHERE && varying[*input]);
        varies = varies && operator_role(operator_find(node->operation), 0) != ROLE_MEASURED;
        vector_each (output, &node->outputs)
            if (*output != NOWHERE)
                varying[*output] = varies;
    }
    return varying;
}

bool *edge_uses_deciding(const Lowering *lowering)
{
    const Graph *graph = lowering->graph;
    bool *deciding = xcalloc(graph->edges.count, sizeof *deciding);
    SCOPED bool *varying = find_varying(graph, lowering->operands);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        const Operator *row = operator_find(node->operation);
        bool decides = row && node_gives_any(node, deciding);
        vector_each (input, &node->inputs) {
            Role role = operator_role(row, (size_t)(input - node->inputs.items));
            if (*input != NOWHERE && !varying[*input] &&
                (role == ROLE_SETTING || (decides && role != ROLE_MEASURED)))
                deciding[*input] = true;
        }
    }
    return deciding;
}

bool edge_uses_wider_than_f16(const Graph *graph)
{
    SCOPED bool *widened = xcalloc(graph->edges.count, sizeof *widened);
    SCOPED bool *varying = find_varying(graph, NULL);
    vector_each (node, &graph->nodes) {
        vector_each (input, &node->inputs)
            if (*input != NOWHERE && widened[*input])
                return true;
        int64_t to = strcmp(node->operation, "Cast") == 0 ? node_integer(node, "to", -1) : -1;
        bool widens = to == ELEMENT_F32 || to == ELEMENT_F64 || to == ELEMENT_BF16;
        vector_each (output, &node->outputs)
            if (*output != NOWHERE)
                widened[*output] = widens && varying[*output];
    }
    return false;
}
