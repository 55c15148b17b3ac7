// The sum of a buffer in two stages: each work-group sums a part, then one group sums those sums.
// The values are integers, so that one element left out or counted twice shows.
//   block, groups  the work-group's size, and how many the first stage has
//   vector         the type that a work-item reads
//   contiguous     1 gives each work-item one run of vectors; 0 interleaves their reads
uint sum_of_group(uint own, __local uint *sums)
{
    int id = get_local_id(0);
    sums[id] = own;
    for (int step = block / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step)
            sums[id] += sums[id + step];
    }
    return id == 0 ? sums[0] : 0;
}

__kernel void sum_parts(__global uint *parts, __global const uint *in, int n, __local uint *sums)
{
    int id = get_global_id(0), items = get_global_size(0);
    int count = n / vec_step(vector), run = (count + items - 1) / items;
    int end = contiguous ? min(count, (id + 1) * run) : count;
    union {
        vector whole;
        uint lanes[vec_step(vector)];
    } sum = {0};
    for (int i = contiguous ? id * run : id; i < end; i += contiguous ? 1 : items)
        sum.whole += ((__global const vector *)in)[i];
    int left_over = count * vec_step(vector) + id;
    uint own = left_over < n ? in[left_over] : 0;
    for (int lane = 0; lane < vec_step(vector); lane++)
        own += sum.lanes[lane];
    own = sum_of_group(own, sums);
    if (get_local_id(0) == 0)
        parts[get_group_id(0)] = own;
}

__kernel void sum_all(__global uint *total, __global const uint *parts, __local uint *sums)
{
    uint own = 0;
    for (int i = get_local_id(0); i < groups; i += block)
        own += parts[i];
    own = sum_of_group(own, sums);
    if (get_local_id(0) == 0)
        *total = own;
}

__kernel void sum_simply(__global uint *total, __global const uint *in, int n)
{
    uint sum = 0;
    for (int i = 0; i < n; i++)
        sum += in[i];
    *total = sum;
}
