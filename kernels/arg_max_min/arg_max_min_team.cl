// The positions of a line's TOP_K best values. Each pass finds the best that ranks after the last
// one found, so nothing has to be sorted or remembered. A NaN is the best of all, as in NumPy.
//
//   TEAM   the work-items that share one line; a CPU does best with 1
#include "team.cl"

static inline bool better(float a, float b)
{
    return a > b || (isnan(a) && !isnan(b));
}

__kernel void arg_max_min(const __global input_t *input, __global output_t *output)
{
    __local float shared[TEAM * TEAMS_PER_GROUP];
    Place start = line_start();
    float last_key = NAN;
    int last_position = -1;
    for (int rank = 0; rank < TOP_K; rank++) {
        float best_key = -INFINITY;
        int best_position = LENGTH;
        FOR_MY_POSITIONS (position) {
            float key = line_value(input, start, position) * (MODE == MODE_MIN ? -1 : 1);
            bool remains =
                better(last_key, key) || (!better(key, last_key) && position > last_position);
            if (remains && (better(key, best_key) || best_position == LENGTH)) {
                best_key = key;
                best_position = position;
            }
        }
        last_key = team_largest(best_key, shared);
        last_position =
            -team_largest(better(last_key, best_key) ? -INFINITY : -best_position, shared);
        if (get_local_id(0) == 0)
            line_store(output, start, rank, last_position);
    }
}
