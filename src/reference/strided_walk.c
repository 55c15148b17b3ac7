#include "reference/strided_walk.h"

#include "base/half.h"
#include "base/number.h"
#include "base/parallel.h"

#include <math.h>

#include "reference/vectorize.h"

enum { ELEMENTS_PER_TASK = 1 << 17 };

typedef struct {
    Tensor folded; // its x is the axis that runs follow
    Strides strides;
    Axis inner, outer; // b and f: the one with the shorter step changes fastest
    int64_t pieces;    // runs in a row
    int64_t count, per_task;
    void (*body)(const ElementRun *run, void *context);
    void *context;
} RunWalk;

// Joins into x the axes that continue it both in logical order and in the buffer.
static void fold_axes(RunWalk *walk)
{
    int64_t *size = walk->folded.size, *pitch = walk->strides.pitch;
    for (int axis = AXIS_Y; axis >= (walk->strides.blocked ? AXIS_Y : AXIS_F); axis--) {
        if (size[AXIS_X] == 1)
            pitch[AXIS_X] = pitch[axis];
        if (size[axis] > 1 && pitch[axis] != size[AXIS_X] * pitch[AXIS_X])
            return;
        size[AXIS_X] *= size[axis];
        size[axis] = 1;
    }
}

static ElementRun run_at(const RunWalk *walk, int64_t position)
{
    const int64_t *size = walk->folded.size;
    int64_t at[AXIS_COUNT];
    at[walk->inner] = position % size[walk->inner];
    position /= size[walk->inner];
    at[AXIS_X] = position % walk->pieces * RUN_MAX_LENGTH;
    position /= walk->pieces;
    at[AXIS_Y] = position % size[AXIS_Y];
    at[walk->outer] = position / size[AXIS_Y];
    return (ElementRun){
        .logical = logical_position(&walk->folded, at),
        .first = strides_index(&walk->strides, at[AXIS_B], at[AXIS_F], at[AXIS_Y], at[AXIS_X]),
        .step = walk->strides.pitch[AXIS_X],
        .length = min_i64(RUN_MAX_LENGTH, size[AXIS_X] - at[AXIS_X]),
    };
}

static void walk_task(size_t task, void *context)
{
    const RunWalk *walk = context;
    int64_t first = (int64_t)task * walk->per_task;
    for (int64_t i = first; i < min_i64(first + walk->per_task, walk->count); i++) {
        ElementRun run = run_at(walk, i);
        walk->body(&run, walk->context);
    }
}

void runs_for_each(const Tensor *tensor, void (*body)(const ElementRun *run, void *context),
                   void *context)
{
    if (tensor_count(tensor) == 0)
        return;
    RunWalk walk = {*tensor, tensor_strides(tensor), .body = body, .context = context};
    fold_axes(&walk);
    const int64_t *size = walk.folded.size;
    bool batch_inside = walk.strides.pitch[AXIS_B] < walk.strides.pitch[AXIS_F];
    walk.inner = batch_inside ? AXIS_B : AXIS_F;
    walk.outer = batch_inside ? AXIS_F : AXIS_B;
    walk.pieces = ceil_div(size[AXIS_X], RUN_MAX_LENGTH);
    walk.count = size[AXIS_B] * size[AXIS_F] * size[AXIS_Y] * walk.pieces;
    walk.per_task = ELEMENTS_PER_TASK / min_i64(size[AXIS_X], RUN_MAX_LENGTH);
    parallel_for((size_t)ceil_div(walk.count, walk.per_task), walk_task, &walk);
}

void logical_coordinates(const Tensor *tensor, int64_t position, int64_t at[AXIS_COUNT])
{
    for (int axis = AXIS_X; axis >= AXIS_B; axis--) {
        at[axis] = position % tensor->size[axis];
        position /= tensor->size[axis];
    }
}

static inline int32_t saturate(float value, float least, float most)
{
    value = value > least ? value : least;
    return (int32_t)nearbyintf(value < most ? value : most);
}

ALSO_FOR("avx512f", "avx2")
static void load(ElementRun run, DataType type, const void *restrict buffer, float *restrict values)
{
    for (int64_t i = 0; type == TYPE_F32 && i < run.length; i++)
        values[i] = ((const float *)buffer)[run.first + i * run.step];
    for (int64_t i = 0; type == TYPE_F16 && i < run.length; i++)
        values[i] = half_to_float(((const uint16_t *)buffer)[run.first + i * run.step]);
    for (int64_t i = 0; type == TYPE_I8 && i < run.length; i++)
        values[i] = ((const int8_t *)buffer)[run.first + i * run.step];
    for (int64_t i = 0; type == TYPE_U8 && i < run.length; i++)
        values[i] = ((const uint8_t *)buffer)[run.first + i * run.step];
    for (int64_t i = 0; type == TYPE_I32 && i < run.length; i++) {
        int64_t whole = ((const int32_t *)buffer)[run.first + i * run.step];
        values[i] = llabs(whole) <= LARGEST_EXACT_INTEGER ? (float)whole : NAN;
    }
}

ALSO_FOR("avx512f", "avx2")
static void store(ElementRun run, DataType type, const float *restrict values,
                  void *restrict buffer)
{
    for (int64_t i = 0; type == TYPE_F32 && i < run.length; i++)
        ((float *)buffer)[run.first + i * run.step] = values[i];
    for (int64_t i = 0; type == TYPE_F16 && i < run.length; i++)
        ((uint16_t *)buffer)[run.first + i * run.step] = half_from_float(values[i]);
    for (int64_t i = 0; type == TYPE_I8 && i < run.length; i++)
        ((int8_t *)buffer)[run.first + i * run.step] = (int8_t)saturate(values[i], -128, 127);
    for (int64_t i = 0; type == TYPE_U8 && i < run.length; i++)
        ((uint8_t *)buffer)[run.first + i * run.step] = (uint8_t)saturate(values[i], 0, 255);
    for (int64_t i = 0; type == TYPE_I32 && i < run.length; i++)
        ((int32_t *)buffer)[run.first + i * run.step] =
            fabsf(values[i]) <= LARGEST_EXACT_INTEGER ? (int32_t)nearbyintf(values[i]) : INT32_MIN;
}

void run_load(const ElementRun *run, DataType type, const void *buffer, float *values)
{
    load(*run, type, buffer, values);
}

void run_store(const ElementRun *run, DataType type, const float *values, void *buffer)
{
    store(*run, type, values, buffer);
}

void values_round(DataType type, float *values, int64_t count)
{
    uint32_t buffer[RUN_MAX_LENGTH];
    for (int64_t done = 0; type != TYPE_F32 && done < count; done += RUN_MAX_LENGTH) {
        ElementRun run = {.step = 1, .length = min_i64(RUN_MAX_LENGTH, count - done)};
        store(run, type, values + done, buffer);
        load(run, type, buffer, values + done);
    }
}
