// Takes an input off its scale and zero point, or two and combines them, and puts the activated
// result on the output's.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "tensor.cl"

// The activation comes before the output's scale, rather than in store_lanes.
static inline FLOATS(WIDTH) activate(FLOATS(WIDTH) values)
{
    return ACTIVATE(values);
}
#undef ACTIVATE
#define ACTIVATE(values) (values)

#include "lanes.cl"
#include "quantized.cl"

// An axis of size 1 is repeated.
#define LANE_STEP(T) (WALK == WALK_FLAT || ALONG(T##_B > 1, T##_F > 1, T##_X > 1))
#define SOURCE(T, at)  \
    (WALK == WALK_FLAT \
         ? at          \
         : place(at.b * (T##_B > 1), at.f * (T##_F > 1), at.y * (T##_Y > 1), at.x * (T##_X > 1)))

DEFINE_LOAD_LANES(load_first, INPUT, LANE_STEP(INPUT))
DEFINE_LOAD_LANES(load_second, INPUT2, LANE_STEP(INPUT2))

__kernel void quantize(const __global input_t *input, const __global void *input2,
                       const __global float *restrict scales, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    lanes_t values = load_first(input, SOURCE(INPUT, at), 0) - scales[QUANT_INPUT_ZERO];
    if (KIND == KIND_QUANTIZE_ELTWISE)
        values = QUANTIZED_COMBINE(lanes_t, values, load_second(input2, SOURCE(INPUT2, at), 0));
    else
        values *= scales[QUANT_FIRST_SCALE];
    values = activate(values);
    if (OUTPUT_IS_INTEGER) {
        const float zero = QUANTIZED_DYNAMIC ? RANGE_ZERO : scales[QUANT_OUTPUT_ZERO];
        values /= QUANTIZED_DYNAMIC ? RANGE_SCALE : scales[QUANT_OUTPUT_SCALE];
        ONTO_OUTPUT(values, zero);
    }
    store_lanes(output, at, values);
}
