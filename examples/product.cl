// C = A B for row-major matrices: A is m x k, and B is k x n.
//   block_x, block_y  the work-group, which computes one tile of C
//   rows, width       the part of it that one work-item holds in registers: rows of one vector
//   depth             how much of k the group takes at a time
//   use_local         1 has the group copy those parts of A and B to local memory
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR JOIN(float, width)

__kernel void multiply(__global VECTOR *c, __global const float *a, __global const VECTOR *b, int n,
                       int k)
{
    __local float a_tile[block_y * rows][depth];
    __local VECTOR b_tile[depth][block_x];
    int x = get_global_id(0), y = get_global_id(1) * rows, pitch = n / width;
    int tile_x = get_local_id(0), tile_y = get_local_id(1);
    VECTOR sum[rows];
    for (int row = 0; row < rows; row++)
        sum[row] = 0;
    for (int start = 0; start < k; start += depth) {
#if use_local
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int row = 0; row < rows; row++)
            for (int i = tile_x; i < depth; i += block_x)
                a_tile[tile_y * rows + row][i] = a[(y + row) * k + start + i];
        for (int i = tile_y; i < depth; i += block_y)
            b_tile[i][tile_x] = b[(start + i) * pitch + x];
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        for (int i = 0; i < depth; i++) {
            VECTOR right = use_local ? b_tile[i][tile_x] : b[(start + i) * pitch + x];
#pragma unroll
            for (int row = 0; row < rows; row++)
                sum[row] += right * (use_local ? a_tile[tile_y * rows + row][i]
                                               : a[(y + row) * k + start + i]);
        }
    }
    for (int row = 0; row < rows; row++)
        c[(y + row) * pitch + x] = sum[row];
}

__kernel void multiply_simply(__global float *c, __global const float *a, __global const float *b,
                              int n, int k)
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int i = 0; i < k; i++)
        sum += a[y * k + i] * b[i * n + x];
    c[y * n + x] = sum;
}
