// For kernels in which a work-item computes WIDTH neighbouring outputs, its lanes, as one vector.
// The manifest provides:
//
//   WALK    the layout in whose order work-items are numbered; the lanes follow its innermost axis.
//           WALK_FLAT when all tensors lie alike in dense buffers, which are then one long row
//   WIDTH   1, 2, 4, 8 or 16
//   ITEMS   the work-items that the output needs, along dimension 0
#include "place.cl"

#define WALK_FLAT (-1)

typedef FLOATS(WIDTH) lanes_t;

// Picks the one that belongs to the axis of the lanes.
#define ALONG(b, f, x)                                                       \
    (WALK == LAYOUT_BFYX || WALK == WALK_FLAT                          ? (x) \
     : WALK == LAYOUT_YXFB || WALK == LAYOUT_FYXB || WALK == LAYOUT_FB ? (b) \
                                                                       : (f))
#define LANE_OF(at) ALONG((at).b, (at).f, (at).x)
#define LANE_COUNT(T) (WALK == WALK_FLAT ? T##_COUNT : ALONG(T##_B, T##_F, T##_X))
#define LANE_INDEX(T, at) (WALK == WALK_FLAT ? (at).x : AT(T, at))

// Whether the lanes from `first` are neighbours in T's buffer.
#define LANES_ADJOIN(T, first)                                                                \
    (WALK == WALK_FLAT ||                                                                     \
     ALONG(T##_PITCH_B == 1,                                                                  \
           T##_LAYOUT == LAYOUT_B_FS_YX_FSV16 ? (((first) + T##_BEFORE_F) & 15) + WIDTH <= 16 \
                                              : T##_PITCH_F == 1,                             \
           T##_PITCH_X == 1))

static inline bool within(int value, int size)
{
    return (uint)value < (uint)size;
}

// The place of this work-item's first lane. Returns false when it has none.
static inline bool lanes_start(Place *at)
{
    uint item = get_global_id(0);
    if (WALK == WALK_FLAT) {
        *at = place(0, 0, 0, item * WIDTH);
    } else if (WALK == LAYOUT_B_FS_YX_FSV16) {
        uint rest = item;
        int in_block = take_digit(&rest, 16 / WIDTH) * WIDTH;
        *at = place_numbered(rest, place(OUTPUT_B, (OUTPUT_F + 15) / 16, OUTPUT_Y, OUTPUT_X),
                             LAYOUT_BFYX);
        at->f = at->f * 16 + in_block;
    } else {
        Place step = place(ALONG(WIDTH, 1, 1), ALONG(1, WIDTH, 1), 1, ALONG(1, 1, WIDTH));
        Place vectors = place((OUTPUT_B - 1) / step.b + 1, (OUTPUT_F - 1) / step.f + 1, OUTPUT_Y,
                              (OUTPUT_X - 1) / step.x + 1);
        Place vector = place_numbered(item, vectors, WALK);
        *at = place(vector.b * step.b, vector.f * step.f, vector.y, vector.x * step.x);
    }
    return item < ITEMS && at->f < OUTPUT_F;
}

static inline Place lane_moved(Place at, int lanes)
{
    return place_sum(at, place(ALONG(lanes, 0, 0), ALONG(0, lanes, 0), 0, ALONG(0, 0, lanes)));
}

// The place of an output lane. Those beyond the output repeat its last.
static inline Place lane_or_last(Place at, int lane)
{
    return lane_moved(at, min(lane, LANE_COUNT(OUTPUT) - 1 - LANE_OF(at)));
}

#if WIDTH == 1
#define lanes_from_array(values) (values)[0]
#define lanes_to_array(lanes, values) (values)[0] = (lanes)
#define load_whole load_typed1
#define store_whole store_typed1
#else
#define lanes_from_array(values) PASTE(vload, WIDTH)(0, values)
#define lanes_to_array(lanes, values) PASTE(vstore, WIDTH)(lanes, 0, values)

#if HAS_INLINE_PTX && WIDTH == 4 // NVIDIA's compiler splits even an aligned vector of halves.
static inline float2 unpack_halves(uint bits)
{
    float low, high;
    __asm__("{ .reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
            : "=f"(low), "=f"(high)
            : "r"(bits));
    return (float2)(low, high);
}

static inline uint pack_halves(float2 pair)
{
    uint bits;
    __asm__("{ .reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
            : "=r"(bits)
            : "f"(pair.x), "f"(pair.y));
    return bits;
}

static inline lanes_t load_halves(uint vector, const __global half *buffer)
{
    uint2 bits = ((const __global uint2 *)buffer)[vector];
    return (float4)(unpack_halves(bits.x), unpack_halves(bits.y));
}

static inline void store_halves(lanes_t lanes, uint vector, __global half *buffer)
{
    ((__global uint2 *)buffer)[vector] = (uint2)(pack_halves(lanes.lo), pack_halves(lanes.hi));
}
#else
#define load_halves PASTE(vloada_half, WIDTH)
#define store_halves PASTE(vstorea_half, WIDTH)
#endif

// A GPU moves a vector in one access only when it knows that it is aligned.
static inline lanes_t load_whole(int type, const __global void *buffer, int index)
{
    if (type == TYPE_F32 && index % WIDTH == 0)
        return ((const __global lanes_t *)buffer)[(uint)index / WIDTH];
    if (type == TYPE_F16 && index % WIDTH == 0)
        return load_halves((uint)index / WIDTH, (const __global half *)buffer);
    return PASTE(load_typed, WIDTH)(type, buffer, index);
}

static inline void store_whole(int type, __global void *buffer, int index, lanes_t lanes)
{
    if (type == TYPE_F32 && index % WIDTH == 0)
        ((__global lanes_t *)buffer)[(uint)index / WIDTH] = lanes;
    else if (type == TYPE_F16 && index % WIDTH == 0)
        store_halves(lanes, (uint)index / WIDTH, (__global half *)buffer);
    else
        PASTE(store_typed, WIDTH)(type, buffer, index, lanes);
}
#endif

// Defines `name(buffer, at, outside)`, which reads T's lanes from `at`, `step` apart. Those that
// lie outside the tensor get the value `outside`.
#define DEFINE_LOAD_LANES(name, T, step)                                                 \
    static inline lanes_t name(const __global void *buffer, Place at, float outside)     \
    {                                                                                    \
        int first = LANE_OF(at), last = first + (WIDTH - 1) * (step);                    \
        Place row = lane_moved(at, -first);                                              \
        if (!within(row.b, T##_B) || !within(row.f, T##_F) || !within(row.y, T##_Y) ||   \
            !within(row.x, T##_X) || last < 0 || first >= LANE_COUNT(T))                 \
            return (lanes_t)outside;                                                     \
        if ((step) == 0)                                                                 \
            return (lanes_t)LOAD(T, buffer, LANE_INDEX(T, at));                          \
        if ((step) == 1 && first >= 0 && last < LANE_COUNT(T) && LANES_ADJOIN(T, first)) \
            return load_whole(T##_TYPE, buffer, LANE_INDEX(T, at));                      \
        float values[WIDTH];                                                             \
        _Pragma("unroll") for (int lane = 0; lane < WIDTH; lane++)                       \
        {                                                                                \
            Place from = lane_moved(at, lane * (step));                                  \
            bool inside = within(LANE_OF(from), LANE_COUNT(T));                          \
            values[lane] = inside ? LOAD(T, buffer, LANE_INDEX(T, from)) : outside;      \
        }                                                                                \
        return lanes_from_array(values);                                                 \
    }

// Applies the activation, and writes the lanes that lie in the output.
static inline void store_lanes(__global output_t *output, Place at, lanes_t lanes)
{
    lanes = ACTIVATE(lanes);
    int first = LANE_OF(at);
    if (first + WIDTH <= LANE_COUNT(OUTPUT) && LANES_ADJOIN(OUTPUT, first)) {
        store_whole(OUTPUT_TYPE, output, LANE_INDEX(OUTPUT, at), lanes);
        return;
    }
    float values[WIDTH];
    lanes_to_array(lanes, values);
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        Place to = lane_moved(at, lane);
        if (first + lane < LANE_COUNT(OUTPUT))
            STORE(OUTPUT, output, LANE_INDEX(OUTPUT, to), values[lane]);
    }
}
