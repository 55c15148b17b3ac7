// The positions of a line's TOP_K best values, for a large TOP_K. Each element gets a key of its
// own: its value's order, and then its position. A histogram of each byte in turn narrows down the
// least key to keep, so the line is read only a few times.
//
//   TEAM   the work-items that share one line; a CPU does best with 1
#include "team.cl"

#define POSITION_BITS (LENGTH <= 1 << 16 ? 16 : LENGTH <= 1 << 24 ? 24 : 32)
#define LAST_POSITION (LENGTH - 1)
#if TEAM > 1
#define COUNT_ONE(counter) atomic_inc(&(counter))
#define WAIT_FOR_TEAM barrier(CLK_LOCAL_MEM_FENCE)
#else
#define COUNT_ONE(counter) (counter)++
#define WAIT_FOR_TEAM
#endif

// The larger, the better. A NaN is the best of all, and the two zeros tie.
static inline ulong key_at(const __global input_t *input, Place start, int position)
{
    float value = line_value(input, start, position);
    uint bits = as_uint(MODE == MODE_MIN ? -value : value), size = bits & 0x7fffffff;
    uint order = size > 0x7f800000 ? UINT_MAX : bits >> 31 ? 0x80000000 - size : 0x80000000 + size;
    return (ulong)order << POSITION_BITS | (uint)(LAST_POSITION - position);
}

__kernel void keep_best(const __global input_t *input, __global ulong *kept)
{
    __local int counts[256], filled;
    Place start = line_start();
    ulong least = 0;
    int wanted = TOP_K; // of the keys that start as `least` does; 0 once all of them are
    for (int shift = POSITION_BITS + 24; shift >= 0; shift -= 8) {
        for (int digit = get_local_id(0); digit < 256; digit += TEAM)
            counts[digit] = 0;
        WAIT_FOR_TEAM;
        for (int position = get_local_id(0); position < (wanted ? LENGTH : 0); position += TEAM) {
            ulong rest = (key_at(input, start, position) ^ least) >> shift;
            if (rest < 256)
                COUNT_ONE(counts[rest]);
        }
        WAIT_FOR_TEAM;
        if (wanted) {
            int digit = 255;
            while (counts[digit] < wanted)
                wanted -= counts[digit--];
            least |= (ulong)digit << shift;
            wanted = counts[digit] == wanted ? 0 : wanted;
        }
        WAIT_FOR_TEAM;
    }
    if (get_local_id(0) == 0)
        filled = 0;
    WAIT_FOR_TEAM;
    FOR_MY_POSITIONS (position) {
        ulong key = key_at(input, start, position);
        if (key >= least)
            kept[get_global_id(1) * TOP_K + COUNT_ONE(filled)] = key;
    }
}

__kernel void rank_kept(const __global ulong *kept, __global output_t *output)
{
    if (get_global_id(0) >= TOP_K)
        return;
    kept += get_global_id(1) * TOP_K;
    ulong key = kept[get_global_id(0)];
    int rank = 0;
    for (int other = 0; other < TOP_K; other++)
        rank += kept[other] > key;
    line_store(output, line_start(), rank,
               LAST_POSITION - (int)(key & ((1UL << POSITION_BITS) - 1)));
}
