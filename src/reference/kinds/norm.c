#include "reference/kind.h"

enum { GAIN = 1, BIAS, ADDEND };

// The sum is a float, as it would be in a layer of its own.
static double value_at(const LayerComputation *computation, const int64_t *at)
{
    double value = input_at(computation, 0, at);
    return computation->layer->input_count > ADDEND
               ? (float)(value + broadcast_at(computation, ADDEND, at))
               : value;
}

// Gives the next place of the line that starts at `first`.
static const int64_t *next_place(const Tensor *line, const int64_t *first, int64_t *within,
                                 int64_t *at)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        at[axis] = first[axis] + within[axis];
    logical_advance(line, within);
    return at;
}

static void norm_line(const LayerComputation *computation, const Tensor *line, const int64_t *first)
{
    const Layer *layer = computation->layer;
    int64_t count = tensor_count(line), within[AXIS_COUNT] = {0}, at[AXIS_COUNT];
    double mean = 0, squares = 0;
    for (int64_t i = 0; i < count && layer->mode == MODE_LAYER; i++)
        mean += value_at(computation, next_place(line, first, within, at));
    mean /= (double)count;
    for (int64_t i = 0; i < count; i++) {
        double centred = value_at(computation, next_place(line, first, within, at)) - mean;
        squares += centred * centred;
    }
    double factor = 1 / sqrt(layer->mode == MODE_L2 ? larger(squares, layer->epsilon)
                                                    : squares / (double)count + layer->epsilon);
    for (int64_t i = 0; i < count; i++) {
        double value = (value_at(computation, next_place(line, first, within, at)) - mean) * factor;
        if (layer->input_count > GAIN)
            value *= broadcast_at(computation, GAIN, at);
        if (layer->input_count > BIAS)
            value += broadcast_at(computation, BIAS, at);
        computation->output[logical_position(&layer->output, at)] = (float)value;
    }
}

static void norm_part(const LayerComputation *computation, const int64_t *at)
{
    const Layer *layer = computation->layer;
    Tensor line = layer->output;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (!(layer->axes & BIT(axis)))
            line.size[axis] = 1;
    line.size[AXIS_F] /= layer->groups;
    int64_t first[AXIS_COUNT];
    memcpy(first, at, sizeof first);
    for (int64_t group = 0; group < layer->groups; group++, first[AXIS_F] += line.size[AXIS_F])
        norm_line(computation, &line, first);
}

static void compute(const LayerComputation *computation)
{
    compute_parts(computation, computation->layer->axes, norm_part);
}

// A mean so far from zero that the mean of the squares, less the square of the mean, fails.
static void adjust_range(const Layer *layer, int input, DataRange *range)
{
    if (type_is_integer(range->type))
        return;
    *range =
        (DataRange){.reach = input == GAIN ? 2 : 1, .type = range->type, .factor = input == GAIN};
    if (input == 0)
        range->centre = layer->mode != MODE_LAYER ? 0.5 : range->type == TYPE_F16 ? 30 : 300;
}

const KindReference norm_reference = {compute, RESCALE_NOTHING, OUTPUT_COMPUTED,
                                      .adjust_range = adjust_range};
