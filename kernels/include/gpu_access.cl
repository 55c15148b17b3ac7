// Finishes the sums of a convolution or an fc in runs of four, as the output's layout allows.

#include "gpu_runs.cl"

#define GROUP_OUTPUTS (OUTPUT_F / GROUPS)

// Finishes four features of a group from `column`, a multiple of four, as far as the group has
// them.
INLINE void store_feature_run(float4 sums, int b, int group, int column, int y, int x,
                              EPILOGUE_PARAMETERS)
{
    int f = group * GROUP_OUTPUTS + column;
    if (FEATURES_ALIGNED(OUTPUT) && FEATURES_WHOLE(4) && GROUP_OUTPUTS % 4 == 0) {
        if (column < GROUP_OUTPUTS)
            store_run(OUTPUT_TYPE, output, INDEX_OF(OUTPUT, b, f, y, x),
                      FINISH_FEATURES(4, sums, b, f, y, x));
        return;
    }
    UNROLLED (i, 4)
        if (column + i < GROUP_OUTPUTS)
            store_output(component(sums, i), b, f + i, y, x, EPILOGUE_ARGUMENTS);
}

// Finishes four columns from x, a multiple of four, as far as the row has them.
INLINE void store_column_run(float4 sums, int b, int f, int y, int x, EPILOGUE_PARAMETERS)
{
    if (!(COLUMNS_ALIGNED(OUTPUT) && COLUMNS_WHOLE))
        STORE_COLUMNS(4, sums, b, f, y, x);
    else if (x < OUTPUT_X)
        store_run(OUTPUT_TYPE, output, INDEX_OF(OUTPUT, b, f, y, x),
                  FINISH_COLUMNS(4, sums, b, f, y, x));
}

// Finishes four columns of four features, in runs that lie the way the output does.
INLINE void store_square(const float4 *sums, int b, int group, int column, int y, int x,
                         EPILOGUE_PARAMETERS)
{
    UNROLLED (i, 4) {
        if (OUTPUT_PITCH_X == 1 && column + i < GROUP_OUTPUTS)
            store_column_run(across(sums, i), b, group * GROUP_OUTPUTS + column + i, y, x,
                             EPILOGUE_ARGUMENTS);
        if (OUTPUT_PITCH_X != 1 && x + i < OUTPUT_X)
            store_feature_run(sums[i], b, group, column, y, x + i, EPILOGUE_ARGUMENTS);
    }
}
