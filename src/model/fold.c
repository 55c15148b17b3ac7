#include "model/fold.h"

#include <math.h>
#include <string.h>

// Follows an array's elements in the order of another shape's.
typedef struct {
    const Shape *shape;
    int64_t step[MAX_RANK], position[MAX_RANK];
    int64_t index;
} BroadcastCursor;

static int64_t walk_next(BroadcastCursor *walk)
{
    int64_t index = walk->index;
    for (int axis = walk->shape->rank - 1; axis >= 0; axis--) {
        walk->index += walk->step[axis];
        if (++walk->position[axis] < walk->shape->size[axis])
            break;
        walk->index -= walk->step[axis] * walk->position[axis];
        walk->position[axis] = 0;
    }
    return index;
}

static BroadcastCursor walk_broadcast(const Array *array, const Shape *shape)
{
    BroadcastCursor walk = {shape};
    Shape own = shape_widen(&array->shape, shape->rank);
    for (int axis = 0; axis < own.rank; axis++)
        walk.step[axis] = own.size[axis] == 1 ? 0 : shape_span(&own, axis + 1, own.rank);
    return walk;
}

// Leaves the result without data unless the operands are known. A dry pool counts it all the same,
// since they may be unknown only for having come from that pool.
static bool prepare(Pool *pool, bool known, Array *result, Error *error)
{
    result->data = NULL;
    if (known)
        return array_allocate(pool, result, error);
    return shape_check(&result->shape, error) &&
           (!pool->dry || pool_spend(pool, array_bytes(result), error));
}

static int64_t elements_to_fill(const Array *result)
{
    return result->data ? array_count(result) : 0;
}

static void copy_element(Array *to, int64_t to_index, const Array *from, int64_t from_index)
{
    if (from->integer)
        array_set_integer(to, to_index, array_integer(from, from_index));
    else if (to->integer)
        array_set_real(to, to_index, array_real(from, from_index));
    else
        ((float *)to->data)[to_index] = ((const float *)from->data)[from_index];
}

// Repeats what is already there, in ever larger pieces.
static void repeat_first(Array *array)
{
    size_t filled = array->integer ? sizeof(int64_t) : sizeof(float);
    for (size_t total = filled * (size_t)array_count(array); filled < total; filled *= 2) {
        memcpy((char *)array->data + filled, array->data,
               filled < total - filled ? filled : total - filled);
    }
}

bool fold_expand(Pool *pool, const Array *array, Array *result, Error *error)
{
    if (!prepare(pool, array->data, result, error))
        return false;
    int64_t count = elements_to_fill(result);
    if (count && array_count(array) == 1) {
        copy_element(result, 0, array, 0);
        repeat_first(result);
        return true;
    }
    BroadcastCursor walk = walk_broadcast(array, &result->shape);
    for (int64_t i = 0; i < count; i++)
        copy_element(result, i, array, walk_next(&walk));
    return true;
}

bool fold_combine(Pool *pool, const Array *a, const Array *b, FoldFunction function, Array *result,
                  Error *error)
{
    if (!prepare(pool, a->data && b->data, result, error))
        return false;
    BroadcastCursor first = walk_broadcast(a, &result->shape),
                    second = walk_broadcast(b, &result->shape);
    for (int64_t i = 0, count = elements_to_fill(result); i < count; i++) {
        array_set_real(
            result, i,
            function(array_real(a, walk_next(&first)), array_real(b, walk_next(&second))));
    }
    return true;
}

bool fold_formula(Pool *pool, const Formula *formula, const Array *arrays, size_t count,
                  Array *result, Error *error)
{
    BroadcastCursor walks[FORMULA_MAX_INPUTS];
    bool known = true;
    for (size_t i = 0; i < count; i++) {
        walks[i] = walk_broadcast(&arrays[i], &result->shape);
        known = known && arrays[i].data;
    }
    if (!prepare(pool, known, result, error))
        return false;
    for (int64_t element = 0, end = elements_to_fill(result); element < end; element++) {
        double inputs[FORMULA_MAX_INPUTS];
        for (size_t i = 0; i < count; i++)
            inputs[i] = array_real(&arrays[i], walk_next(&walks[i]));
        array_set_real(result, element, formula_evaluate(formula, inputs));
    }
    return true;
}

bool fold_gather(Pool *pool, const Array *array, const Array *positions, int axis, Array *result,
                 Error *error)
{
    if (!prepare(pool, array->data && positions->data, result, error))
        return false;
    BroadcastCursor from = walk_broadcast(array, &result->shape),
                    at = walk_broadcast(positions, &result->shape);
    int64_t pitch = from.step[axis], size = array->shape.size[axis];
    from.step[axis] = 0;
    for (int64_t i = 0, count = elements_to_fill(result); i < count; i++) {
        int64_t position = array_integer(positions, walk_next(&at));
        copy_element(result, i, array,
                     walk_next(&from) + pitch * (position < 0 ? position + size : position));
    }
    return true;
}

bool fold_transpose(Pool *pool, const Array *array, const int *order, Array *result, Error *error)
{
    if (!prepare(pool, array->data, result, error))
        return false;
    BroadcastCursor walk = {&result->shape};
    for (int axis = 0; axis < array->shape.rank; axis++)
        walk.step[axis] = shape_span(&array->shape, order[axis] + 1, array->shape.rank);
    for (int64_t i = 0, count = elements_to_fill(result); i < count; i++)
        copy_element(result, i, array, walk_next(&walk));
    return true;
}

// Each entry along the axis is `inner` elements, and those of `array` start at `source`.
static void take_stretch(const Array *array, int64_t source, Stretch stretch, int64_t inner,
                         double fill, Array *result, int64_t *filled)
{
    for (int64_t entry = 0; entry < stretch.count; entry++) {
        int64_t start = source + (stretch.first + entry * stretch.step) * inner;
        for (int64_t i = 0; i < inner; i++, ++*filled) {
            if (stretch.first < 0)
                array_set_real(result, *filled, fill);
            else
                copy_element(result, *filled, array, start + i);
        }
    }
}

bool fold_take(Pool *pool, const Array *array, int axis, const Stretches *stretches, double fill,
               Array *result, Error *error)
{
    if (!prepare(pool, array->data, result, error))
        return false;
    int64_t inner = shape_span(&array->shape, axis + 1, array->shape.rank);
    for (int64_t source = 0, filled = 0, count = elements_to_fill(result); filled < count;
         source += array->shape.size[axis] * inner)
        vector_each (stretch, stretches)
            take_stretch(array, source, *stretch, inner, fill, result, &filled);
    return true;
}

bool fold_concat(Pool *pool, const Array *parts, size_t count, int axis, Array *result,
                 Error *error)
{
    bool known = true;
    for (size_t i = 0; i < count; i++)
        known = known && parts[i].data;
    if (!prepare(pool, known, result, error))
        return false;
    int64_t row = shape_span(&result->shape, axis, result->shape.rank), start = 0;
    for (const Array *part = parts; result->data && part < parts + count; part++) {
        int64_t run = shape_span(&part->shape, axis, part->shape.rank);
        for (int64_t i = 0, elements = array_count(part); i < elements; i++)
            copy_element(result, i / run * row + start + i % run, part, i);
        start += run;
    }
    return true;
}

double fold_add(double a, double b)
{
    return a + b;
}

double fold_subtract(double a, double b)
{
    return a - b;
}

double fold_multiply(double a, double b)
{
    return a * b;
}

double fold_divide(double a, double b)
{
    return a / b;
}

double fold_max(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

double fold_min(double a, double b)
{
    return a < b || isnan(a) ? a : b;
}

double fold_round(double value, double element)
{
    return term_apply(element == ELEMENT_F16 ? TERM_f16 : TERM_bf16,
                      (double[MAX_TERM_OPERANDS]){value});
}
