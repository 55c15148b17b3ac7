// Softmax without barriers. A work-item walks its line in steps of one vector, whose lanes follow
// the input's innermost axis. Where that axis isn't summed over, each lane has a line of its own.
//
//   WIDTH   the lanes
//   GROUP   the work-items in a work-group
//   KEEPS   a line stays in private memory, so it is read once and has one exp for each element
#include "lanes.cl"
#include "loops.cl"

#if DEVICE_CPU && WIDTH >= 4
#define LANES WIDTH
#include "cpu_exp.cl"
#else
#define exp_of_negative exp
#endif

// A GPU keeps the line in registers.
#if KEEPS && !DEVICE_CPU
#define FOR_STEPS(step) UNROLLED (step, STEPS)
#else
#define FOR_STEPS(step) ROLLED (step, STEPS)
#endif

DEFINE_LOAD_LANES(load_input, INPUT, 1)

// The vectors of a box that spans those axes, by number.
static inline Place vector_numbered(uint number, int axes)
{
    Place step = place(ALONG(WIDTH, 1, 1), ALONG(1, WIDTH, 1), 1, ALONG(1, 1, WIDTH));
    Place vectors =
        place(axes & 1 ? (INPUT_B - 1) / step.b + 1 : 1, axes & 2 ? (INPUT_F - 1) / step.f + 1 : 1,
              axes & 4 ? INPUT_Y : 1, axes & 8 ? (INPUT_X - 1) / step.x + 1 : 1);
    Place at = place_numbered(number, vectors, WALK);
    return place(at.b * step.b, at.f * step.f, at.y, at.x * step.x);
}

#define AT_STEP(step) place_sum(start, vector_numbered(step, AXES))
#define READ(step) load_input(input, AT_STEP(step), -INFINITY)

// Joins the lanes where they share a line.
static inline lanes_t of_line(lanes_t lanes, bool largest)
{
    if (!ALONG(AXES & 1, AXES & 2, AXES & 8))
        return lanes;
    float values[WIDTH];
    lanes_to_array(lanes, values);
    UNROLLED (round, (WIDTH > 1) + (WIDTH > 2) + (WIDTH > 4) + (WIDTH > 8)) {
        UNROLLED (lane, WIDTH / 2 >> round) {
            float one = values[lane], other = values[lane + (WIDTH / 2 >> round)];
            values[lane] = !largest ? one + other : one > other ? one : other;
        }
    }
    return (lanes_t)values[0];
}

__kernel void softmax(const __global input_t *input, __global output_t *output)
{
    if (get_global_id(0) >= ITEMS)
        return;
    Place start = vector_numbered(get_global_id(0), ~AXES);
    lanes_t kept[KEEPS ? STEPS : 1];

    // A NaN is passed over here, and reaches the whole line through the sum.
    lanes_t largest = -INFINITY;
    FOR_STEPS(step)
    {
        lanes_t value = kept[KEEPS ? step : 0] = READ(step);
        largest = value > largest ? value : largest;
    }
    largest = of_line(largest, true);

    // A long sum is compensated.
    lanes_t sum = 0, lost = 0;
    FOR_STEPS(step)
    {
        lanes_t term = exp_of_negative((KEEPS ? kept[step] : READ(step)) - largest);
        if (KEEPS && MODE != MODE_LOG)
            kept[step] = term;
        lanes_t next = sum + (term - lost);
        if (STEPS > 32)
            lost = next - sum - (term - lost);
        sum = next;
    }
    sum = of_line(sum, false);

    lanes_t total = MODE == MODE_LOG ? log(sum) : 1.0f / sum;
    FOR_STEPS(step)
    {
        lanes_t value = KEEPS ? kept[step] : READ(step);
        store_lanes(output, AT_STEP(step),
                    MODE == MODE_LOG ? value - largest - total
                                     : (KEEPS ? value : exp_of_negative(value - largest)) * total);
    }
}
