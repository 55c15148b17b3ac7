// Kernels that reach a device's limits, for its roofline. Their results mean nothing: they are
// stored only so that the compiler keeps the work.
//
// VECTOR is the type to compute with, TURNS the length of each loop, and CHAINS how many
// independent sums hide the latency of one.

__kernel void multiply_add(__global VECTOR *data)
{
    VECTOR factor = data[0], term = data[1], sums[CHAINS];
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = (float)(get_global_id(0) + chain);
#pragma unroll 16
    for (int turn = 0; turn < TURNS; turn++) {
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] = sums[chain] * factor + term;
    }
#pragma unroll
    for (int chain = 1; chain < CHAINS; chain++)
        sums[0] += sums[chain];
    data[2 + get_global_id(0)] = sums[0];
}

// A work-group reads one stretch of READS vectors for each of its items, neighbours side by side.
__kernel void read_memory(__global READ_VECTOR *data)
{
    size_t items = get_local_size(0);
    __global READ_VECTOR *first = data + get_group_id(0) * items * READS + get_local_id(0);
    READ_VECTOR sum = 0;
#pragma unroll 8
    for (int i = 0; i < READS; i++)
        sum += first[i * items];
    if (any(sum != 0))
        *first = sum;
}

// What is left is the cost of a launch.
__kernel void do_nothing(__global float *data)
{
}

#ifdef TENSOR_CORES
// Each instruction has a warp multiply a 16x16 matrix of halves by a 16x8 one.
__kernel void multiply_matrices(__global float *data)
{
    uint halves = as_uint(data[0]);
    float sums[CHAINS][4];
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain][0] = sums[chain][1] = sums[chain][2] = sums[chain][3] = chain;
    for (int turn = 0; turn < TURNS; turn++) {
#pragma unroll
        for (int chain = 0; chain < CHAINS; chain++)
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                         "{%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
                         : "+f"(sums[chain][0]), "+f"(sums[chain][1]), "+f"(sums[chain][2]),
                           "+f"(sums[chain][3])
                         : "r"(halves));
    }
    float total = 0;
#pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        total += sums[chain][0] + sums[chain][1] + sums[chain][2] + sums[chain][3];
    data[2 + get_global_id(0)] = total;
}
#endif
