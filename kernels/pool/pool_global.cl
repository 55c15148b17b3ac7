// A pool whose one window is the whole of y and x, which leaves too few outputs to fill a GPU
// unless several work-items share each.
//
//   TEAM   the work-items that share one line; a CPU does best with 1
#include "team.cl"

__kernel void pool(const __global input_t *input, __global output_t *output)
{
    __local float shared[TEAM * TEAMS_PER_GROUP];
    Place start = line_start();
    float result = MODE == MODE_MAX ? -INFINITY : 0;
    FOR_MY_POSITIONS (position) {
        float value = line_value(input, start, position);
        result = MODE == MODE_MAX ? LARGER(result, value) : result + value;
    }
    result = MODE == MODE_MAX ? team_largest(result, shared) : team_sum(result, shared) / LENGTH;
    if (get_local_id(0) == 0)
        line_store(output, start, 0, result);
}
