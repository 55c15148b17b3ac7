// The positions of a line's TOP_K best values, for a large TOP_K. Each element gets a key of its
// own: its value's order, and then its position. The best keys are kept, and then ranked.
//
//   TEAM    the work-items that share a part. They narrow down the least key to keep by a histogram
//           of each byte in turn. One alone keeps a heap instead, which suits a CPU
//   PARTS   of a line. With more than one, a further launch keeps the best of what they have kept
#include "loops.cl"
#include "team.cl"

#define POSITION_BITS (LENGTH <= 1 << 16 ? 16 : LENGTH <= 1 << 24 ? 24 : 32)

// Elements of a line, or if there are `keys`, those.
typedef struct {
    const __global input_t *input;
    const __global ulong *keys;
    bool has_keys;
    Place start;
    int first, end;
} Candidates;

// The larger, the better. A NaN is the best of all, and the two zeros tie.
INLINE ulong key_at(Candidates from, int position)
{
    if (from.has_keys)
        return from.keys[position];
    float value = line_value(from.input, from.start, position);
    uint bits = as_uint(MODE == MODE_MIN ? -value : value), size = bits & 0x7fffffff;
    uint order = size > 0x7f800000 ? UINT_MAX : bits >> 31 ? 0x80000000 - size : 0x80000000 + size;
    return (ulong)order << POSITION_BITS | (uint)(LENGTH - 1 - position);
}

#if TEAM == 1
// The least key is first, and every real key is above 0.
INLINE void keep(Candidates from, __global ulong *heap, __local int *counts)
{
    for (int i = 0; i < TOP_K; i++)
        heap[i] = 0;
    ulong least = 0;
    for (int position = from.first; position < from.end; position++) {
        ulong key = key_at(from, position);
        if (key < least)
            continue;
        int at = 0;
        for (int child = 1; child < TOP_K; at = child, child = 2 * child + 1) {
            child += child + 1 < TOP_K && heap[child + 1] < heap[child];
            if (heap[child] > key)
                break;
            heap[at] = heap[child];
        }
        heap[at] = key;
        least = heap[0];
    }
}
#else
// The last of the counts is that of the keys kept so far.
INLINE void keep(Candidates from, __global ulong *kept, __local int *counts)
{
    int member = get_local_id(0);
    ulong least = 0;
    int wanted = TOP_K; // of the keys that start as `least` does; 0 once all of them are
    for (int shift = POSITION_BITS + 24; shift >= 0; shift -= 8) {
        for (int digit = member; digit <= 256; digit += TEAM)
            counts[digit] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int position = from.first + member; position < (wanted ? from.end : 0);
             position += TEAM) {
            ulong rest = (key_at(from, position) ^ least) >> shift;
            if (rest < 256)
                atomic_inc(&counts[rest]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (wanted) {
            int digit = 255;
            while (counts[digit] < wanted)
                wanted -= counts[digit--];
            least |= (ulong)digit << shift;
            wanted = counts[digit] == wanted ? 0 : wanted;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int position = from.first + member; position < from.end; position += TEAM) {
        ulong key = key_at(from, position);
        if (key >= least)
            kept[atomic_inc(&counts[256])] = key;
    }
}
#endif

__kernel void keep_of_parts(const __global input_t *input, __global ulong *of_parts)
{
    __local int counts[257];
    long part = get_global_id(2);
    Candidates from = {
        input, 0, false, line_start(), part * LENGTH / PARTS, (part + 1) * LENGTH / PARTS};
    keep(from, of_parts + (get_global_id(1) * PARTS + part) * TOP_K, counts);
}

#if PARTS > 1
__kernel void keep_of_line(const __global ulong *of_parts, __global ulong *of_line)
{
    __local int counts[257];
    Candidates from = {
        0, of_parts + get_global_id(1) * PARTS * TOP_K, true, line_start(), 0, PARTS * TOP_K};
    keep(from, of_line + get_global_id(1) * TOP_K, counts);
}
#endif

__kernel void rank_kept(const __global ulong *of_parts, const __global ulong *of_line,
                        __global output_t *output)
{
    if (get_global_id(0) >= TOP_K)
        return;
    const __global ulong *kept = (PARTS > 1 ? of_line : of_parts) + get_global_id(1) * TOP_K;
    ulong key = kept[get_global_id(0)];
    int rank = 0;
    for (int other = 0; other < TOP_K; other++)
        rank += kept[other] > key;
    line_store(output, line_start(), rank, LENGTH - 1 - (int)(key & ((1UL << POSITION_BITS) - 1)));
}
