// One step of heat diffusion on a grid. The border keeps its values.
//   block_x, block_y  the work-group
//   rows              that one work-item computes, reusing what it has read
//   width             of the vectors that it reads
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define LOAD JOIN(vload, width)
#define STORE JOIN(vstore, width)
#define VECTOR JOIN(float, width)

float diffused(__global const float *in, int x, int y, int w, int h, float rate)
{
    int at = y * w + x;
    if (x == 0 || y == 0 || x == w - 1 || y == h - 1)
        return in[at];
    return in[at] + rate * (in[at - w] + in[at + w] + in[at - 1] + in[at + 1] - 4 * in[at]);
}

__kernel void diffuse(__global float *out, __global const float *in, int w, int h, float rate)
{
    int x = get_global_id(0) * width, top = get_global_id(1) * rows;
    if (x == 0 || top == 0 || x + width >= w || top + rows >= h) {
        for (int y = top; y < min(top + rows, h); y++)
            for (int i = x; i < min(x + width, w); i++)
                out[y * w + i] = diffused(in, i, y, w, h, rate);
        return;
    }
    VECTOR above = LOAD(0, in + (top - 1) * w + x), middle = LOAD(0, in + top * w + x);
    for (int row = 0; row < rows; row++) {
        int at = (top + row) * w + x;
        VECTOR below = LOAD(0, in + at + w);
        VECTOR around = above + below + LOAD(0, in + at - 1) + LOAD(0, in + at + 1);
        STORE(middle + rate * (around - 4 * middle), 0, out + at);
        above = middle;
        middle = below;
    }
}

__kernel void diffuse_simply(__global float *out, __global const float *in, int w, int h,
                             float rate)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * w + x] = diffused(in, x, y, w, h, rate);
}
