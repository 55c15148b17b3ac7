// Keeps the device busy for `turns` steps, each of which needs the one before. It reads no memory,
// so the caches stay as the timed kernel left them.
__kernel void keep_busy(__global uint *result, uint turns)
{
    uint state = turns;
    for (uint turn = 0; turn < turns; turn++)
        state = (state ^ state >> 7) * 1664525u + 1013904223u;
    *result = state;
}
