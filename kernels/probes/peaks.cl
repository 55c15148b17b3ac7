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

#ifdef RETARGET_SM_90A
#define EIGHT(s) #s "0," #s "1," #s "2," #s "3," #s "4," #s "5," #s "6," #s "7"
#define SUMS \
    EIGHT(a) \
    "," EIGHT(b) "," EIGHT(c) "," EIGHT(d) "," EIGHT(e) "," EIGHT(f) "," EIGHT(g) "," EIGHT(h)

// Each instruction does for a work-item what 16 of those below do. Both matrices are the same
// zeros.
__kernel void multiply_matrices(__global float *data)
{
    __local float zeros[1024] __attribute__((aligned(128)));
    for (int i = get_local_id(0); i < 1024; i += get_local_size(0))
        zeros[i] = data[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong matrix = 0x1000080000 | (uint)(size_t)zeros >> 4;
    __asm__ volatile(".reg .f32 " SUMS ";" ::: "memory");
    // Unrolled, it takes the assembler too long.
#pragma unroll 1
    for (int turn = 0; turn < TURNS * CHAINS / 16; turn++)
        __asm__ volatile(
            "//sm_90a wgmma.fence.sync.aligned; "
            "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {" SUMS
            "}, %0, %0, 1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned;" ::"l"(matrix));
    float sum;
    __asm__ volatile("//sm_90a wgmma.wait_group.sync.aligned 0;");
    __asm__ volatile("mov.f32 %0, a0;" : "=f"(sum));
    data[2 + get_global_id(0)] = sum;
}
#elif defined TENSOR_CORES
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
            __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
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
