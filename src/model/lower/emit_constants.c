// Constants that operators make for their steps, and steps that have nothing but constants.
#include "model/lower/emit.h"

#include "reference/compute.h"

#include <math.h>

Operand emit_list(Lowering *lowering, int64_t count, bool integer)
{
    Array list = {{1, {count}}, integer};
    bool ok = !lowering_failed(lowering) && array_allocate(lowering->pool, &list, lowering->error);
    return lowering_folded(lowering, ok, &list);
}

Operand emit_positions(Lowering *lowering, int64_t count, int axis, int rank)
{
    Operand list = emit_list(lowering, count, true);
    for (int64_t i = 0; list.array.data && i < count; i++)
        array_set_integer(&list.array, i, i);
    Shape shape = shape_widen(&(Shape){0}, rank);
    shape.size[axis] = count;
    return emit_reshape(list, &shape);
}

// The reference computes with floats.
static bool is_foldable(const Flow *flow)
{
    const Array *array = &flow->constant;
    bool foldable = flow->origin == FLOW_CONSTANT && !flow->from_host;
    for (int64_t i = 0; foldable && array->integer && array->data && i < array_count(array); i++)
        foldable = fabs(array_real(array, i)) <= LARGEST_EXACT_INTEGER;
    return foldable;
}

static bool compute_step(Lowering *lowering, const Step *step, Array *result)
{
    SCOPED_WITH(pool_free) Pool pool = {0};
    Operands operands = {0};
    for (int i = 0; i < step->layer.input_count; i++) {
        const Array *given = &lowering->network->flows.items[step->inputs[i]].constant;
        Array reals = {given->shape};
        if (!fold_expand(&pool, given, &reals, lowering->error))
            return false;
        operands.inputs[i] = reals.data;
    }
    Array reals = {result->shape};
    if (!array_allocate(&pool, &reals, lowering->error))
        return false;
    compute_layer(&step->layer, &operands, reals.data, NULL);
    compute_activation(&step->layer.activation, reals.data, array_count(&reals), NULL);
    for (int64_t i = 0; i < array_count(&reals); i++) {
        if (result->integer && fabs(array_real(&reals, i)) >= LARGEST_EXACT_INTEGER)
            return error_set(lowering->error, ERROR_INPUT,
                             "an integer of its result is beyond 2^24");
        array_set_real(result, i, array_real(&reals, i));
    }
    return true;
}

Operand emit_finish_or_fold(Lowering *lowering, Step *step)
{
    bool folds = !lowering_failed(lowering), known = true;
    size_t bytes = 0;
    for (int i = 0; folds && i < step->layer.input_count; i++) {
        const Flow *flow = &lowering->network->flows.items[step->inputs[i]];
        folds = is_foldable(flow);
        known = known && flow->constant.data;
        bytes += array_bytes(&flow->constant);
    }
    if (!folds)
        return emit_finish(lowering, step);
    step_free(step);
    // Many nodes may share one large constant, so reading it counts too.
    if (!lowering_check(lowering, layer_complete(&step->layer, lowering->error) &&
                                      pool_spend(lowering->pool, bytes, lowering->error)))
        return UNKNOWN_OPERAND;
    Array result = {shape_of_tensor(&step->layer.output), step->layer.output.type == TYPE_I32};
    bool ok = !known || (array_allocate(lowering->pool, &result, lowering->error) &&
                         (!result.data || compute_step(lowering, step, &result)));
    return lowering_folded(lowering, ok, &result);
}
