#include "model/lower/patterns/pattern.h"

#include <math.h>
#include <string.h>

enum { MOST_PASSING = 4, MOST_CLAIMED = 32 };

static const Node *producer_of(const Lowering *lowering, int edge)
{
    int node = edge == NOWHERE ? NOWHERE : lowering->graph->edges.items[edge].producer;
    if (node == NOWHERE || lowering->operands[edge].kind != OPERAND_FLOW ||
        lowering->network->flows.items[lowering->operands[edge].flow].origin == FLOW_MISSING)
        return NULL;
    return &lowering->graph->nodes.items[node];
}

int pattern_source(const Lowering *lowering, int edge)
{
    for (int i = 0; i < MOST_PASSING; i++) {
        const Node *node = producer_of(lowering, edge);
        if (!node ||
            (strcmp(node->operation, "Identity") != 0 &&
             !text_starts_with(node->operation, "Cast")) ||
            lowering->operands[node->inputs.items[0]].kind != OPERAND_FLOW ||
            lowering->operands[node->inputs.items[0]].flow != lowering->operands[edge].flow)
            break;
        edge = node->inputs.items[0];
    }
    return edge;
}

const Node *pattern_producer(const Lowering *lowering, int edge, const char *operation)
{
    const Node *node = producer_of(lowering, pattern_source(lowering, edge));
    return node && (!operation || strcmp(node->operation, operation) == 0) ? node : NULL;
}

int pattern_input(const Lowering *lowering, const Node *node, size_t position)
{
    return node && position < node->inputs.count
               ? pattern_source(lowering, node->inputs.items[position])
               : NOWHERE;
}

double pattern_number(const Lowering *lowering, int edge)
{
    if (edge == NOWHERE || lowering->from_input[edge])
        return NAN;
    const Operand *operand = &lowering->operands[edge];
    bool known = operand->kind == OPERAND_CONSTANT && operand->array.data &&
                 array_count(&operand->array) == 1;
    return known ? array_real(&operand->array, 0) : NAN;
}

static bool lists(const Positions *nodes, int node)
{
    vector_each (known, nodes)
        if (*known == node)
            return true;
    return false;
}

void pattern_claim_nodes(Lowering *lowering, int source, size_t first_step)
{
    const Node *all = lowering->graph->nodes.items;
    SCOPED Positions nodes = {0};
    vector_push(&nodes, (int)(lowering->node - all));
    for (size_t i = 0; i < nodes.count && nodes.count < MOST_CLAIMED; i++) {
        vector_each (input, &all[nodes.items[i]].inputs) {
            const Node *node = *input == source ? NULL : producer_of(lowering, *input);
            if (node && !lists(&nodes, (int)(node - all)))
                vector_push(&nodes, (int)(node - all));
        }
    }
    for (size_t i = first_step; i < lowering->network->steps.count; i++) {
        Step *step = &lowering->network->steps.items[i];
        for (size_t node = 1; node < nodes.count && !step->view; node++)
            vector_push(&step->nodes, nodes.items[node]);
    }
}
