// Combines two inputs element by element. Each is read with its stride, and repeated along an axis
// where that leaves it one element.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

// The steps through T for one step through the output.
#define STEP_B(T) (T##_B > 1)
#define STEP_F(T) (T##_F > 1)
#define STEP_Y(T, stride) (T##_Y > stride##_Y ? stride##_Y : 0)
#define STEP_X(T, stride) (T##_X > stride##_X ? stride##_X : 0)
#define LANE_STEP(T, stride) \
    (WALK == WALK_FLAT ? 1 : ALONG(STEP_B(T), STEP_F(T), STEP_X(T, stride)))
#define SOURCE(T, stride, at)                                                                \
    (WALK == WALK_FLAT ? at                                                                  \
                       : place(at.b * STEP_B(T), at.f * STEP_F(T), at.y * STEP_Y(T, stride), \
                               at.x * STEP_X(T, stride)))

DEFINE_LOAD_LANES(load_first, INPUT, LANE_STEP(INPUT, STRIDE))
DEFINE_LOAD_LANES(load_second, INPUT2, LANE_STEP(INPUT2, STRIDE2))

static inline lanes_t combine(lanes_t a, lanes_t b)
{
    switch (MODE) {
    case MODE_SUB:
        return a - b;
    case MODE_PROD:
        return a * b;
    case MODE_DIV:
        return a / b;
    case MODE_MAX:
        return LARGER(a, b);
    case MODE_MIN:
        return SMALLER(a, b);
    default:
        return a + b;
    }
}

__kernel void eltwise(const __global input_t *input, const __global input_t *input2,
                      __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    lanes_t first = load_first(input, SOURCE(INPUT, STRIDE, at), 1);
    lanes_t second = load_second(input2, SOURCE(INPUT2, STRIDE2, at), 1);
    store_lanes(output, at, combine(first, second));
}
