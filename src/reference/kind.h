// What verifying a kind of layer takes. Each file in kinds/ fills one of these, for its row of
// EACH_KIND in layer/layer.h.
#pragma once

#include "reference/compute.h"
#include "reference/strided_walk.h"

#include <math.h>
#include <string.h>

// Values are uniform within centre ± reach.
typedef struct {
    double centre, reach;
    DataType type;
    bool whole;
    bool divisor; // moved away from zero
    bool factor;  // in the outer half of the reach, so that no product is too small to miss
} DataRange;

// How the data is rescaled to bring outputs to where an activation doesn't clip: see clipping.h.
typedef enum {
    RESCALE_SUMS = 1, // the output is linear in the input, the weights and the bias
    RESCALE_INPUTS,   // an output lies among its inputs
    RESCALE_NOTHING,  // no scale or shift of the input moves the output there
} RescaleMethod;

typedef struct {
    const Layer *layer;
    const Operands *operands;
    float *output;
    const Task *task;
} Computation;

typedef struct {
    // Every kind has these two, and nothing stands in for a missing one.
    void (*compute)(const Computation *computation);
    RescaleMethod rescale;
    // Changes an input's usual range, where mistakes wouldn't show in that one.
    void (*adjust_range)(const Layer *layer, int input, DataRange *range);
    // With RESCALE_INPUTS: whether the output lies near the first input only while the second is
    // near some value, and which.
    bool (*neutral_operand)(const Layer *layer, double *value);
} KindReference;

#define DECLARE_REFERENCE(constant, name) extern const KindReference name##_reference;
EACH_KIND(DECLARE_REFERENCE)

const KindReference *reference_kind_of(const Layer *layer);

// For a kind's `compute`. Each of these four fills the output, on all cores where that pays.

// For a kind that keeps the logical order.
void compute_copy(const Computation *computation);
// For conv, conv_eltwise and fc.
void compute_convolution(const Computation *computation);
// `element` gives the output at a b, f, y and x.
void compute_elements(const Computation *computation,
                      double (*element)(const Computation *computation, const int64_t *at));
// For elements that are computed together, along the axes that have their bit in `joined`. `part`
// gets the first one's position, and writes them all.
void compute_parts(const Computation *computation, uint32_t joined,
                   void (*part)(const Computation *computation, const int64_t *at));

static inline double input_at(const Computation *computation, int input, const int64_t *at)
{
    const Tensor *tensor = &computation->layer->inputs[input];
    return computation->operands->inputs[input][logical_position(tensor, at)];
}

// Unlike fmax, it keeps a NaN.
static inline double larger(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}
