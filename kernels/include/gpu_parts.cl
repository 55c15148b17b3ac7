// The second stage of a product whose sums were shared between work-groups. It follows finish_row.

#if PARTS > 1
// The parts are added in a fixed order, so the result is the same at every launch.
__kernel void add_parts(const __global float4 *restrict partial, EPILOGUE_PARAMETERS)
{
    uint id = get_global_id(0), runs = (GROUP_OUTPUTS + 3) / 4;
    int column = id % runs * 4, row = id / runs % ROWS, group = id / (runs * ROWS);
    if (group >= GROUPS)
        return;
    float4 sums = 0;
    UNROLLED (part, PARTS)
        sums += partial[partial_index(group, part, row, column)];
    finish_row(sums, group, row, column, EPILOGUE_ARGUMENTS);
}
#endif
