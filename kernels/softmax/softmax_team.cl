// exp(x - m) / the sum of those over a line, where m is the line's largest, so nothing overflows.
// With mode=log, the logarithm of that.
//
//   TEAM   the work-items that share one line; a CPU does best with 1
#include "team.cl"

__kernel void softmax(const __global input_t *input, __global output_t *output)
{
    __local float shared[TEAM * TEAMS_PER_GROUP];
    Place start = line_start();

    float largest = -INFINITY;
    FOR_MY_POSITIONS (position)
        largest = fmax(largest, line_value(input, start, position));
    largest = team_largest(largest, shared);

    // A compensated sum, since one work-item may add millions of terms.
    float sum = 0, lost = 0;
    FOR_MY_POSITIONS (position) {
        float term = exp(line_value(input, start, position) - largest) - lost, next = sum + term;
        lost = next - sum - term;
        sum = next;
    }
    sum = team_sum(sum, shared);

    float factor = 1 / sum, logarithm = log(sum);
    FOR_MY_POSITIONS (position) {
        float below = line_value(input, start, position) - largest;
        line_store(output, start, position,
                   MODE == MODE_LOG ? below - logarithm : exp(below) * factor);
    }
}
