// The kinds without weights, each written as its definition.
#include "reference/compute.h"

#include "base/number.h"
#include "base/parallel.h"
#include "reference/strided_walk.h"

#include <math.h>
#include <string.h>

enum { ELEMENTS_PER_TASK = 1 << 14 };

// A part is an output element or, for softmax and arg_max_min, the elements computed together.
typedef struct Computation {
    const Layer *layer;
    const Operands *operands;
    float *output;
    const Task *task;
    Tensor parts, within_part;
    int64_t parts_per_task;
    double (*element)(const struct Computation *computation, const int64_t *at);
    void (*part)(const struct Computation *computation, const int64_t *at);
} Computation;

static double input_at(const Computation *computation, int input, const int64_t *at)
{
    const Tensor *tensor = &computation->layer->inputs[input];
    return computation->operands->inputs[input][logical_position(tensor, at)];
}

// Unlike fmax, it keeps a NaN.
static double larger(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

static double pool_element(const Computation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    const Window *window = &layer->window;
    int64_t rows = layer->inputs[0].size[AXIS_Y], columns = layer->inputs[0].size[AXIS_X];
    int64_t inside = 0, inside_pad = 0;
    double sum = 0, largest = -INFINITY;
    for (int64_t row = 0; row < window->size.y; row++) {
        int64_t y = at[AXIS_Y] * window->stride.y + row * window->dilation.y - window->pad_before.y;
        for (int64_t column = 0; column < window->size.x; column++) {
            int64_t x =
                at[AXIS_X] * window->stride.x + column * window->dilation.x - window->pad_before.x;
            inside_pad += y < rows + window->pad_after.y && x < columns + window->pad_after.x;
            if (y < 0 || y >= rows || x < 0 || x >= columns)
                continue;
            double value = input_at(computation, 0, (int64_t[]){at[AXIS_B], at[AXIS_F], y, x});
            inside++;
            sum += value;
            largest = larger(value, largest);
        }
    }
    if (inside == 0)
        return 0;
    if (layer->mode == MODE_MAX)
        return largest;
    return sum / (double)(layer->mode == MODE_AVG ? inside : inside_pad);
}

static double lrn_element(const Computation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    int64_t first[AXIS_COUNT], last[AXIS_COUNT];
    double window = 1, squares = 0;
    for (Axis axis = AXIS_F; axis < AXIS_COUNT; axis++) {
        int64_t size = (axis == AXIS_F) == (layer->mode == MODE_ACROSS) ? layer->lrn.size : 1;
        first[axis] = max_i64(at[axis] - (size - 1) / 2, 0);
        last[axis] = min_i64(at[axis] + size / 2, layer->inputs[0].size[axis] - 1);
        window *= (double)size;
    }
    for (int64_t f = first[AXIS_F]; f <= last[AXIS_F]; f++) {
        for (int64_t y = first[AXIS_Y]; y <= last[AXIS_Y]; y++) {
            for (int64_t x = first[AXIS_X]; x <= last[AXIS_X]; x++) {
                double value = input_at(computation, 0, (int64_t[]){at[AXIS_B], f, y, x});
                squares += value * value;
            }
        }
    }
    double base = layer->lrn.offset + layer->lrn.alpha / window * squares;
    return input_at(computation, 0, at) / pow(base, layer->lrn.beta);
}

static double eltwise_operand(const Computation *computation, int input, Pair stride,
                              const int64_t *at)
{
    int64_t steps[] = {1, 1, stride.y, stride.x}, from[AXIS_COUNT];
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool broadcast = computation->layer->inputs[input].size[axis] <= steps[axis];
        from[axis] = broadcast ? 0 : at[axis] * steps[axis];
    }
    return input_at(computation, input, from);
}

static double eltwise_element(const Computation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    double a = eltwise_operand(computation, 0, layer->window.stride, at);
    double b = eltwise_operand(computation, 1, layer->stride2, at);
    switch (layer->mode) {
    case MODE_SUB:
        return a - b;
    case MODE_PROD:
        return a * b;
    case MODE_DIV:
        return a / b;
    case MODE_MAX:
        return larger(a, b);
    case MODE_MIN:
        return -larger(-a, -b);
    default:
        return a + b;
    }
}

static double concat_element(const Computation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    int64_t from[AXIS_COUNT];
    memcpy(from, at, sizeof from);
    int input = 0;
    while (from[layer->axis] >= layer->inputs[input].size[layer->axis])
        from[layer->axis] -= layer->inputs[input++].size[layer->axis];
    return input_at(computation, input, from);
}

static double permute_element(const Computation *computation, const int64_t *at)
{
    int64_t from[AXIS_COUNT] = {0};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        from[computation->layer->order[axis]] = at[axis];
    return input_at(computation, 0, from);
}

static void softmax_part(const Computation *computation, const int64_t *at)
{
    const Tensor *tensor = &computation->layer->inputs[0], *part = &computation->within_part;
    const float *input = computation->operands->inputs[0] + logical_position(tensor, at);
    float *output = computation->output + logical_position(tensor, at);
    int64_t count = tensor_count(part), within[AXIS_COUNT] = {0};
    double largest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++, logical_advance(part, within))
        largest = fmax(largest, input[logical_position(tensor, within)]);
    for (int64_t i = 0; i < count; i++, logical_advance(part, within))
        sum += exp(input[logical_position(tensor, within)] - largest);
    for (int64_t i = 0; i < count; i++, logical_advance(part, within)) {
        int64_t position = logical_position(tensor, within);
        double below = input[position] - largest;
        output[position] =
            (float)(computation->layer->mode == MODE_LOG ? below - log(sum) : exp(below) / sum);
    }
}

typedef struct {
    double key;
    int64_t position;
} Ranked;

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    if (!isnan(a->key) != !isnan(b->key))
        return isnan(a->key) ? -1 : 1;
    if (islessgreater(a->key, b->key))
        return a->key < b->key ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void arg_max_min_part(const Computation *computation, const int64_t *first)
{
    const Layer *layer = computation->layer;
    int64_t count = layer->inputs[0].size[layer->axis], at[AXIS_COUNT];
    memcpy(at, first, sizeof at);
    Ranked *ranking = xcalloc((size_t)count, sizeof *ranking);
    for (int64_t i = 0; i < count; i++) {
        at[layer->axis] = i;
        double value = input_at(computation, 0, at);
        ranking[i] = (Ranked){layer->mode == MODE_MIN ? value : -value, i};
    }
    qsort(ranking, (size_t)count, sizeof *ranking, compare_ranked);
    for (int64_t i = 0; i < layer->top_k; i++) {
        at[layer->axis] = i;
        computation->output[logical_position(&layer->output, at)] = (float)ranking[i].position;
    }
    free(ranking);
}

static void compute_parts(size_t index, void *context)
{
    const Computation *computation = context;
    int64_t first = (int64_t)index * computation->parts_per_task, at[AXIS_COUNT];
    int64_t end = min_i64(first + computation->parts_per_task, tensor_count(&computation->parts));
    logical_coordinates(&computation->parts, first, at);
    for (int64_t i = first; i < end && !task_cancelled(computation->task);
         i++, logical_advance(&computation->parts, at)) {
        if (computation->element)
            computation->output[i] = (float)computation->element(computation, at);
        else
            computation->part(computation, at);
    }
}

// `joined` has a bit for each axis along which elements are computed together.
static void compute_in_parts(Computation *computation, uint32_t joined)
{
    computation->parts = computation->layer->output;
    computation->within_part = computation->layer->inputs[0];
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        (joined & BIT(axis) ? &computation->parts : &computation->within_part)->size[axis] = 1;
    computation->parts_per_task =
        ceil_div(ELEMENTS_PER_TASK, tensor_count(&computation->within_part));
    int64_t tasks = ceil_div(tensor_count(&computation->parts), computation->parts_per_task);
    parallel_for((size_t)tasks, compute_parts, computation);
}

void compute_layer(const Layer *layer, const Operands *operands, float *output, const Task *task)
{
    static double (*const elements[KIND_COUNT])(const Computation *, const int64_t *) = {
        [KIND_POOL] = pool_element,       [KIND_LRN] = lrn_element,
        [KIND_ELTWISE] = eltwise_element, [KIND_CONCAT] = concat_element,
        [KIND_PERMUTE] = permute_element,
    };
    Computation computation = {layer, operands, output, task, .element = elements[layer->kind]};
    if (layer_has_weights(layer)) {
        compute_convolution(layer, operands, output, task);
    } else if (computation.element) {
        compute_in_parts(&computation, 0);
    } else if (layer->kind == KIND_SOFTMAX) {
        computation.part = softmax_part;
        compute_in_parts(&computation, layer->axes);
    } else if (layer->kind == KIND_ARG_MAX_MIN) {
        computation.part = arg_max_min_part;
        compute_in_parts(&computation, BIT(layer->axis));
    } else { // An activation, a reorder and a reshape keep the logical order.
        memcpy(output, operands->inputs[0], (size_t)tensor_count(&layer->output) * sizeof *output);
    }
}
