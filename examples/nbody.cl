// The gravity of n bodies on each other. A body is x, y, z and its mass.
//   block      the work-group
//   bodies     whose acceleration one work-item sums
//   use_local  1 has the group copy the other bodies to local memory, a block at a time
//   unroll_by  of the loop over those
float4 pull(float4 on, float4 other, float softening)
{
    float4 apart = (float4)(other.xyz - on.xyz, 0);
    float inverse = rsqrt(apart.x * apart.x + apart.y * apart.y + apart.z * apart.z + softening);
    return other.w * inverse * inverse * inverse * apart;
}

__kernel void accelerate(__global float4 *out, __global const float4 *in, int n, float softening)
{
    __local float4 shared[block];
    int first = get_group_id(0) * block * bodies + get_local_id(0);
    float4 own[bodies], sum[bodies];
    for (int k = 0; k < bodies; k++) {
        own[k] = in[min(first + k * block, n - 1)];
        sum[k] = 0;
    }
    for (int start = 0; start < n; start += block) {
#if use_local
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[get_local_id(0)] = in[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
#pragma unroll unroll_by
        for (int j = 0; j < block; j++)
            for (int k = 0; k < bodies; k++)
                sum[k] += pull(own[k], use_local ? shared[j] : in[start + j], softening);
    }
    for (int k = 0; k < bodies; k++)
        if (first + k * block < n)
            out[first + k * block] = sum[k];
}

__kernel void accelerate_simply(__global float4 *out, __global const float4 *in, int n,
                                float softening)
{
    float4 sum = 0;
    for (int j = 0; j < n; j++)
        sum += pull(in[get_global_id(0)], in[j], softening);
    out[get_global_id(0)] = sum;
}
