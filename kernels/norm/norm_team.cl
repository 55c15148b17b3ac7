// Normalises each line: the elements that share a mean and a variance. Vectors follow the layout's
// innermost axis, where a line is SPAN long, so each SEGMENT of a vector's lanes belongs to one
// line. A box is the lines that share their vectors.
//
// Values are measured from their line's first ones, and the variance from the mean in a second
// pass, so a large mean costs no digits.
//
//   WIDTH   the neighbouring elements in a vector
//   TEAM    the work-items that share a box; a CPU does best with 1
//   PARTS   the teams that share a box. More than one costs a launch, and suits a few long lines
#include "broadcast.cl"
#include "loops.cl"

#define BOX                                                                         \
    place(ALONG(BOX_SPAN, LINE_B, LINE_B), ALONG(LINE_F, BOX_SPAN, LINE_F), LINE_Y, \
          ALONG(LINE_X, LINE_X, BOX_SPAN))
#define SPAN_VECTORS ((BOX_SPAN + WIDTH - 1) / WIDTH)
#define LINE_COUNT ((float)LINE_B * LINE_F * LINE_Y * LINE_X)
// Neighbouring work-items read neighbouring memory.
#define MEMBER (int)(SPAN > 1 ? get_local_id(0) % TEAM : get_local_id(0) / BOXES_PER_GROUP)
#define MEMBER_PITCH (SPAN > 1 ? 1 : BOXES_PER_GROUP)
// A long sum is made of sums of this many vectors, to keep its roundings small.
#define BLOCK 128

DEFINE_LOAD_LANES(load_input, INPUT, 1)
#if INPUTS >= 2
DEFINE_LOAD_BROADCAST(load_gain, INPUT2)
#endif
#if INPUTS >= 3
DEFINE_LOAD_BROADCAST(load_bias, INPUT3)
#endif
#if INPUTS >= 4
DEFINE_LOAD_BROADCAST(load_addend, INPUT4)
#endif

typedef struct {
    const __global void *input, *addend;
    int number; // beyond the last, a team repeats that one, since it must reach the barriers
    Place start;
} Box;

INLINE Box my_box(const __global void *input, const __global void *addend)
{
    int own = SPAN > 1 ? get_local_id(0) / TEAM : get_local_id(0) % BOXES_PER_GROUP;
    int number = get_group_id(0) * BOXES_PER_GROUP + own;
    Place size = BOX, counts = place((INPUT_B - 1) / size.b + 1, (INPUT_F - 1) / size.f + 1,
                                     INPUT_Y / size.y, (INPUT_X - 1) / size.x + 1);
    Place at = place_numbered(min(number, BOXES - 1), counts, WALK);
    Box box = {input, addend, number,
               place(at.b * size.b, at.f * size.f, at.y * size.y, at.x * size.x)};
    return box;
}

INLINE Place vector_place(Box box, uint vector)
{
    Place rows = lane_moved(BOX, 1 - BOX_SPAN);
    Place row = place_numbered(vector / SPAN_VECTORS, rows, WALK);
    return lane_moved(place_sum(box.start, row), vector % SPAN_VECTORS * WIDTH);
}

// The lanes of a vector that belong to the box.
INLINE int lanes_in_box(uint vector)
{
    return vector % SPAN_VECTORS < BOX_SPAN / WIDTH ? WIDTH : BOX_SPAN % WIDTH;
}

INLINE lanes_t value_at(Box box, Place at)
{
    lanes_t value = load_input(box.input, at, 0);
#if INPUTS >= 4
    value += load_addend(box.addend, at);
#endif
    return value;
}

INLINE lanes_t only_in_box(lanes_t lanes, int vector)
{
    if (BOX_SPAN % WIDTH == 0)
        return lanes;
    float numbers[WIDTH];
    UNROLLED (lane, WIDTH)
        numbers[lane] = lane;
    return lanes_from_array(numbers) < (float)lanes_in_box(vector) ? lanes : (lanes_t)0;
}

// Each lane gets the sum of its segment.
INLINE lanes_t sum_segments(lanes_t lanes)
{
    if (SEGMENT == 1)
        return lanes;
    float values[WIDTH], sums[WIDTH];
    lanes_to_array(lanes, values);
    UNROLLED (round, 4)
        UNROLLED (lane, WIDTH)
            if (1 << round < SEGMENT && lane % (2 << round) == 0)
                values[lane] += values[(lane + (1 << round)) % WIDTH];
    UNROLLED (lane, WIDTH)
        sums[lane] = values[lane / SEGMENT * SEGMENT];
    return lanes_from_array(sums);
}

INLINE lanes_t sum_team(lanes_t lanes, __local lanes_t *shared)
{
#if TEAM > 1
    __local lanes_t *mine = shared + get_local_id(0);
    *mine = lanes;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = TEAM / 2; distance > 0; distance /= 2) {
        if (MEMBER < distance)
            *mine += mine[distance * MEMBER_PITCH];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    lanes = mine[-MEMBER * MEMBER_PITCH];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return sum_segments(lanes);
}

INLINE int part_start(int part)
{
    return (int)((long)part * VECTORS / PARTS);
}

// The elements of one line in a part.
INLINE float part_count(int part)
{
    int first = part_start(part), end = part_start(part + 1);
    return (end / SPAN_VECTORS - first / SPAN_VECTORS) * SPAN +
           (end % SPAN_VECTORS - first % SPAN_VECTORS) * WIDTH;
}

INLINE lanes_t origin_of(Box box)
{
    if (MODE != MODE_LAYER)
        return 0;
    return sum_segments(only_in_box(value_at(box, box.start), 0)) * (1.0f / min(SPAN, WIDTH));
}

// Of the part's values less the origin and the mean, or of their squares.
INLINE lanes_t sum_part(Box box, lanes_t origin, lanes_t mean, bool squared,
                        __local lanes_t *shared)
{
    int part = PARTS > 1 ? get_global_id(1) : 0, end = part_start(part + 1);
    lanes_t total = 0;
    for (int first = part_start(part) + MEMBER; first < end; first += BLOCK * TEAM) {
        lanes_t sum = 0;
        for (int vector = first; vector < min(first + BLOCK * TEAM, end); vector += TEAM) {
            lanes_t term =
                only_in_box(value_at(box, vector_place(box, vector)) - origin - mean, vector);
            sum += squared ? term * term : term;
        }
        total += sum;
    }
    return sum_team(total, shared);
}

INLINE void measure(Box box, lanes_t origin, lanes_t *mean, lanes_t *squares,
                    __local lanes_t *shared)
{
    *mean = 0;
    if (MODE == MODE_LAYER)
        *mean = sum_part(box, origin, 0, false, shared) /
                (PARTS > 1 ? part_count(get_global_id(1)) : LINE_COUNT);
    *squares = sum_part(box, origin, *mean, true, shared);
}

#if PARTS > 1
__kernel void measure_parts(const __global input_t *input, const __global void *addend,
                            __global lanes_t *moments)
{
    __local lanes_t shared[TEAM * BOXES_PER_GROUP];
    Box box = my_box(input, addend);
    lanes_t mean, squares;
    measure(box, origin_of(box), &mean, &squares, shared);
    if (box.number < BOXES && MEMBER == 0) {
        moments[2 * (box.number * PARTS + get_global_id(1))] = mean;
        moments[2 * (box.number * PARTS + get_global_id(1)) + 1] = squares;
    }
}
#endif

INLINE void join_parts(const __global lanes_t *moments, lanes_t *mean, lanes_t *squares)
{
    *mean = *squares = 0;
    ROLLED (part, PARTS)
        *mean += moments[2 * part] * (part_count(part) / LINE_COUNT);
    ROLLED (part, PARTS) {
        lanes_t apart = moments[2 * part] - *mean;
        *squares += moments[2 * part + 1] + apart * apart * part_count(part);
    }
}

INLINE void store_in_box(__global output_t *output, Place at, lanes_t lanes, int count)
{
    if (BOX_SPAN % WIDTH == 0 || SPAN == LANES || count == WIDTH) {
        store_lanes(output, at, lanes);
        return;
    }
    float values[WIDTH];
    lanes_to_array(ACTIVATE(lanes), values);
    ROLLED (lane, count)
        STORE(OUTPUT, output, AT(OUTPUT, lane_moved(at, lane)), values[lane]);
}

__kernel void norm(const __global input_t *input, const __global void *gain,
                   const __global void *bias, const __global void *addend,
                   const __global lanes_t *moments, __global output_t *output)
{
    __local lanes_t shared[TEAM * BOXES_PER_GROUP];
    Box box = my_box(input, addend);
    lanes_t origin = origin_of(box), mean, squares;
#if PARTS > 1
    join_parts(moments + 2 * PARTS * min(box.number, BOXES - 1), &mean, &squares);
#else
    measure(box, origin, &mean, &squares, shared);
#endif
    lanes_t factor = 1.0f / sqrt(MODE == MODE_L2 ? AT_LEAST(squares, NORM_EPSILON)
                                                 : squares / LINE_COUNT + NORM_EPSILON);
    int part = PARTS > 1 ? get_global_id(1) : 0,
        end = box.number < BOXES ? part_start(part + 1) : 0;
    for (int vector = part_start(part) + MEMBER; vector < end; vector += TEAM) {
        Place at = vector_place(box, vector);
        lanes_t value = (value_at(box, at) - origin - mean) * factor;
#if INPUTS >= 2
        value *= load_gain(gain, at);
#endif
#if INPUTS >= 3
        value += load_bias(bias, at);
#endif
        store_in_box(output, at, value, lanes_in_box(vector));
    }
}
