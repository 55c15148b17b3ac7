#include "reference/compute.h"

#include "base/number.h"
#include "base/parallel.h"
#include "reference/kind.h"

enum { ELEMENTS_PER_TASK = 1 << 14 };

#define AS_REFERENCE(constant, name) &name##_reference,

const KindReference *reference_kind_of(const Layer *layer)
{
    static const KindReference *const table[KIND_COUNT] = {EACH_KIND(AS_REFERENCE)};
    return table[layer->kind];
}

void compute_layer(const Layer *layer, const Operands *operands, float *output, const Task *task)
{
    reference_kind_of(layer)->compute(&(LayerComputation){layer, operands, output, task});
}

void compute_copy(const LayerComputation *computation)
{
    size_t count = (size_t)tensor_count(&computation->layer->output);
    memcpy(computation->output, computation->operands->inputs[0], count * sizeof(float));
}

// It has one of the two functions. For `element`, a part is a single element.
typedef struct {
    const LayerComputation *computation;
    double (*element)(const LayerComputation *computation, const int64_t *at);
    void (*part)(const LayerComputation *computation, const int64_t *at);
    Tensor parts;
    int64_t parts_per_task;
} PartLoop;

static void run_some_parts(size_t index, void *context)
{
    const PartLoop *loop = context;
    const LayerComputation *computation = loop->computation;
    int64_t first = (int64_t)index * loop->parts_per_task, at[AXIS_COUNT];
    int64_t end = min_i64(first + loop->parts_per_task, tensor_count(&loop->parts));
    logical_coordinates(&loop->parts, first, at);
    for (int64_t i = first; i < end && !task_cancelled(computation->task);
         i++, logical_advance(&loop->parts, at)) {
        if (loop->element)
            computation->output[i] = (float)loop->element(computation, at);
        else
            loop->part(computation, at);
    }
}

static void run_parts(PartLoop *loop, uint32_t joined)
{
    const Layer *layer = loop->computation->layer;
    int64_t part_size = 1;
    loop->parts = layer->output;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        if (joined & BIT(axis)) {
            loop->parts.size[axis] = 1;
            part_size *= layer->inputs[0].size[axis];
        }
    }
    loop->parts_per_task = ceil_div(ELEMENTS_PER_TASK, part_size);
    parallel_for((size_t)ceil_div(tensor_count(&loop->parts), loop->parts_per_task), run_some_parts,
                 loop);
}

void compute_elements(const LayerComputation *computation)
{
    run_parts(&(PartLoop){computation, reference_kind_of(computation->layer)->element}, 0);
}

void compute_parts(const LayerComputation *computation, uint32_t joined,
                   void (*part)(const LayerComputation *computation, const int64_t *at))
{
    run_parts(&(PartLoop){computation, .part = part}, joined);
}
