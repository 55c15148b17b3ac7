// Finds the least and the largest input, and from them a u8's scale and zero point.
//
//   WIDTH   the neighbouring inputs that a work-item reads as one vector
//   TEAM    the work-items of a work-group, which take turns along its share of the input
//   PARTS   the work-groups. With several, a second launch joins their results
#include "place.cl"

typedef FLOATS(WIDTH) lanes_t;

// A NaN is passed over, as in ONNX Runtime.
#define LEAST(a, b) ((b) < (a) ? (b) : (a))
#define MOST(a, b) ((b) > (a) ? (b) : (a))

// The least is in x, and the largest in y.
static inline float2 joined(float2 a, float2 b)
{
    return (float2)(LEAST(a.x, b.x), MOST(a.y, b.y));
}

static inline float2 join_team(float2 own, __local float2 *shared)
{
    const int member = get_local_id(0);
    for (int apart = TEAM / 2; apart > 0; apart /= 2) {
        if (member >= apart && member < 2 * apart)
            shared[member] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < apart)
            own = joined(own, shared[member + apart]);
    }
    return own;
}

static inline void store_range(float2 extent, __global float *output)
{
    const float scale = extent.y > extent.x ? (extent.y - extent.x) / 255 : 1;
    const float zero = rint(fmin(0 - extent.x / scale, 255));
    output[INDEX_OF(OUTPUT, 0, 0, 0, 0)] = ACTIVATE(scale);
    output[INDEX_OF(OUTPUT, 0, 1, 0, 0)] = ACTIVATE(zero);
}

// A last vector overlaps the one before it.
static inline lanes_t load_vector(const __global input_t *input, int vector)
{
    if (DENSE)
        return LOAD_VECTOR(WIDTH, INPUT, input, min(vector * WIDTH, INPUT_COUNT - WIDTH));
    const Place at = place_numbered(vector, SIZE_OF(INPUT), INPUT_LAYOUT);
    return LOAD(INPUT, input, AT(INPUT, at));
}

__kernel void measure(const __global input_t *input, __global float2 *partial,
                      __global float *output)
{
    const int part = get_group_id(0), end = (long)(part + 1) * VECTORS / PARTS;
    lanes_t least = 0, most = 0;
    for (uint i = (long)part * VECTORS / PARTS + get_local_id(0); i < end; i += TEAM) {
        const lanes_t values = load_vector(input, i);
        least = LEAST(least, values);
        most = MOST(most, values);
    }
    float2 extent = 0;
    for (int lane = 0; lane < WIDTH; lane++)
        extent = joined(extent, (float2)(((float *)&least)[lane], ((float *)&most)[lane]));
    __local float2 shared[TEAM];
    extent = join_team(extent, shared);
    if (get_local_id(0) == 0 && PARTS == 1)
        store_range(extent, output);
    else if (get_local_id(0) == 0)
        partial[part] = extent;
}

#if PARTS > 1
__kernel void join_parts(const __global float2 *partial, __global float *output)
{
    float2 extent = 0;
    for (int part = get_local_id(0); part < PARTS; part += TEAM)
        extent = joined(extent, partial[part]);
    __local float2 shared[TEAM];
    extent = join_team(extent, shared);
    if (get_local_id(0) == 0)
        store_range(extent, output);
}
#endif
