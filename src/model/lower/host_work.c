#include "model/lower/passes.h"

#include "model/lower/emit.h"
#include "model/lower/override/override.h"

// Those that leave the elements as they are.
static const char *const idle[] = {"Dropout", "Flatten", "Identity",
                                   "Reshape", "Squeeze", "Unsqueeze"};

static void list_untimed(Lowering *lowering, const char *reason, int input)
{
    int node = (int)(lowering->node - lowering->graph->nodes.items);
    vector_push(&lowering->network->untimed, (Untimed){node, input, reason});
}

// One of the graph's inputs that the node's constant inputs come from, counted from 1, or 0.
static int find_source(const Lowering *lowering, bool settings_too)
{
    const Operator *row = operator_find(lowering->node->operation);
    for (size_t i = 0; i < lowering->node->inputs.count; i++) {
        Role role = operator_role(row, i);
        if (lowering_has_input(lowering, i) && role != ROLE_MEASURED &&
            (settings_too || role != ROLE_SETTING) &&
            lowering->from_input[lowering->node->inputs.items[i]])
            return lowering->from_input[lowering->node->inputs.items[i]];
    }
    return 0;
}

static void upload_constant(Lowering *lowering, int edge)
{
    Array values = lowering->operands[edge].array;
    lowering->operands[edge] = emit_source(lowering, FLOW_CONSTANT, &values);
    Flow *flow = vector_last(&lowering->network->flows);
    flow->constant = values;
    flow->from_host = true;
    lowering->from_input[edge] = 0;
    batch_locate_samples(lowering, edge);
}

void host_work_finish_node(Lowering *lowering)
{
    const Node *node = lowering->node;
    int source = find_source(lowering, true), weights_source = find_source(lowering, false);
    bool folded = false;
    vector_each (edge, &node->outputs) {
        if (*edge == NOWHERE || !lowering->graph->edges.items[*edge].read)
            continue;
        const Operand *output = &lowering->operands[*edge];
        if (!source || output->kind != OPERAND_CONSTANT)
            continue;
        folded = true;
        lowering->from_input[*edge] = source;
        if (!lowering->on_host[*edge] && !output->array.integer && array_count(&output->array))
            upload_constant(lowering, *edge);
    }
    if (folded && names_find(&(Names)NAMES("operator", idle), node->operation) < 0)
        list_untimed(lowering, "the host computes it beforehand, from the input", source - 1);
    else if (!folded && weights_source)
        list_untimed(lowering, "the host prepares its weights beforehand, from the input",
                     weights_source - 1);
}
