// For kernels that reduce each line of the input: the elements that differ only along some axes.
// Dimension 0 of the launch is the team that shares a line, and dimension 1 counts the lines.
// The manifest provides:
//
//   REDUCED           a bit for each of those axes
//   LENGTH, LINES     the elements in a line, and the lines
//   TEAM              the work-items of a team, a power of two
//   TEAMS_PER_GROUP
#include "place.cl"

#define FOR_MY_POSITIONS(position) \
    for (int position = get_local_id(0); position < LENGTH; position += TEAM)

static inline Place input_size_along(int axes)
{
    return place(axes & 1 ? INPUT_B : 1, axes & 2 ? INPUT_F : 1, axes & 4 ? INPUT_Y : 1,
                 axes & 8 ? INPUT_X : 1);
}

// Work-items beyond the last line repeat it, since they must reach the barriers, but store nothing.
static inline Place line_start(void)
{
    return place_numbered(min((int)get_global_id(1), LINES - 1), input_size_along(~REDUCED),
                          INPUT_LAYOUT);
}

static inline Place line_element(Place start, int position)
{
    return place_sum(start, place_numbered(position, input_size_along(REDUCED), INPUT_LAYOUT));
}

static inline float line_value(const __global input_t *input, Place start, int position)
{
    Place at = line_element(start, position);
    return LOAD(INPUT, input, AT(INPUT, at));
}

// Applies the activation first.
static inline void line_store(__global output_t *output, Place start, int position, float value)
{
    Place at = line_element(start, position);
    if (get_global_id(1) < LINES)
        STORE(OUTPUT, output, AT(OUTPUT, at), ACTIVATE(value));
}

// Every member gets the result. `shared` has a float for each work-item of the group.
// Unless this is inlined, PoCL 3 makes the array a global that all work-groups share.
static inline __attribute__((always_inline)) float team_reduce(float value, bool largest,
                                                               __local float *shared)
{
#if TEAM > 1
    __local float *ours = shared + get_local_id(1) * TEAM;
    int member = get_local_id(0);
    ours[member] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = TEAM / 2; distance > 0; distance /= 2) {
        if (member < distance) {
            float mine = ours[member], other = ours[member + distance];
            ours[member] = largest ? LARGER(mine, other) : mine + other;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    value = ours[0];
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return value;
}

#define team_largest(value, shared) team_reduce(value, true, shared)
#define team_sum(value, shared) team_reduce(value, false, shared)
