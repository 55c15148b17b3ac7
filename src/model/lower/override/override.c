#include "model/lower/override/override.h"

#include <string.h>

bool override_base_input(const Lowering *lowering, size_t position, Operand *operand)
{
    if (!lowering->base || !lowering_has_input(lowering, position))
        return false;
    *operand = lowering->base->operands[lowering->node->inputs.items[position]];
    return operand->kind != OPERAND_UNKNOWN &&
           lowering_input(lowering, position).kind != OPERAND_UNKNOWN;
}

bool override_changes_constant(const Lowering *lowering, size_t position)
{
    Operand base;
    if (!override_base_input(lowering, position, &base))
        return false;
    Operand now = lowering_input(lowering, position);
    if (now.kind != OPERAND_CONSTANT)
        return false;
    return !shape_equal(&now.array.shape, &base.array.shape) ||
           (now.array.data && base.array.data && now.array.data != base.array.data &&
            memcmp(now.array.data, base.array.data, array_bytes(&now.array)) != 0);
}

void override_check_node(Lowering *lowering)
{
    if (lowering_failed(lowering))
        return;
    const Lowering *base = lowering->base;
    const char *inherited =
        base ? base->refusals[lowering->node - lowering->graph->nodes.items] : NULL;
    if (inherited)
        lowering_refuse(lowering, "%s", inherited);
    else if (lowering->mixed)
        lowering_refuse(lowering, "it works across the samples, so the file's batch must stay");
    else if (batch_is_overridden(lowering))
        batch_check_node(lowering);
    else if (base)
        sizes_check_node(lowering);
}
