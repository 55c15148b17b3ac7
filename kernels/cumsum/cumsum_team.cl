// Running sums along a line. Each member of the team takes a stretch of it.
//
//   TEAM   the work-items that share one line; a CPU does best with 1
#include "team.cl"

#define STRETCH ((LENGTH + TEAM - 1) / TEAM)
#define POSITION(step) (CUMSUM_REVERSE ? LENGTH - 1 - (step) : (step))

// A compensated sum, since one work-item may add millions of terms.
static inline void accumulate(float *sum, float *lost, float value)
{
    float term = value - *lost, next = *sum + term;
    *lost = isfinite(next) ? next - *sum - term : 0;
    *sum = next;
}

__kernel void cumsum(const __global input_t *input, __global output_t *output)
{
    Place start = line_start();
    int member = get_local_id(0), first = member * STRETCH, end = min(first + STRETCH, LENGTH);
    float sum = 0, lost = 0;
#if TEAM > 1
    __local float totals[TEAMS_PER_GROUP][TEAM];
    for (int step = first; step < end; step++)
        accumulate(&sum, &lost, line_value(input, start, POSITION(step)));
    totals[get_local_id(1)][member] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = lost = 0;
    for (int other = 0; other < member; other++)
        accumulate(&sum, &lost, totals[get_local_id(1)][other]);
#endif
    for (int step = first; step < end; step++) {
        float before = sum;
        accumulate(&sum, &lost, line_value(input, start, POSITION(step)));
        line_store(output, start, POSITION(step), CUMSUM_EXCLUSIVE ? before : sum);
    }
}
