// Finishes and stores the vectors of sums of a CPU kernel, in any layout.
#include "cpu_vector.cl"

// Whether some vectors are stored only in part.
#define RAGGED_FEATURES (OUTPUT_F / GROUPS % LANES != 0)

// Whether each vector is one store, so that a kernel may store it straight from its register.
#define STORES_WHOLE (FEATURES_WHOLE(LANES) && !RAGGED_FEATURES)
#define STORE_WHOLE(sums, b, f, y, x) \
    write_output(output, INDEX_OF(OUTPUT, b, f, y, x), FINISH_FEATURES(LANES, sums, b, f, y, x))

// The features of a vector, from f, of which those in [first, end) are stored.
typedef struct {
    int f, first, end;
} features_t;

INLINE features_t features_within(int f, int first, int end)
{
    return (features_t){f, max(f, first), min(f + LANES, end)};
}

// Stores the first `count` lanes, which are columns. It needs COLUMNS_WHOLE.
INLINE void store_columns(const vector_t *sums, int count, int b, int f, int y, int x,
                          EPILOGUE_PARAMETERS)
{
    const int index = INDEX_OF(OUTPUT, b, f, y, x);
    if (count >= LANES) {
        write_output(output, index, FINISH_COLUMNS(LANES, *sums, b, f, y, x));
        return;
    }
    const float *lanes = (const float *)sums;
    ROLLED (i, count / 4)
        STORE_VECTOR(4, OUTPUT, output, index + 4 * i,
                     FINISH_COLUMNS(4, vload4(i, lanes), b, f, y, x + 4 * i));
    ROLLED (i, count % 4)
        store_output(lanes[count - 1 - i], b, f, y, x + count - 1 - i, EPILOGUE_ARGUMENTS);
}

// Stores up to LANES pixels of a planar output, as a vector for each feature.
INLINE void store_square(const vector_t *sums, int pitch, int count, features_t features, int b,
                         int y, int x, EPILOGUE_PARAMETERS)
{
    vector_t rows[LANES];
    UNROLLED (i, LANES)
        rows[i] = sums[min(i, count - 1) * pitch];
    transpose(rows);
    ROLLED (n, features.end - features.first) {
        const int f = features.first + n;
        store_columns(&rows[f - features.f], count, b, f, y, x, EPILOGUE_ARGUMENTS);
    }
}

// Stores `count` pixels from (y, x), which lie `pitch` vectors apart in `sums`. They may run on
// into the next rows where that is the next place in memory.
INLINE void store_run(const vector_t *sums, int pitch, int count, features_t features, int b, int y,
                      int x, EPILOGUE_PARAMETERS)
{
    if (features.end <= features.first)
        return;
    if (FEATURES_WHOLE(LANES) && (!RAGGED_FEATURES || features.end - features.first == LANES)) {
        ROLLED (i, count)
            STORE_WHOLE(sums[i * pitch], b, features.f, y, x + i);
    } else if (!FEATURES_WHOLE(LANES) && COLUMNS_WHOLE) {
        ROLLED (square, (count + LANES - 1) / LANES) {
            const int i = square * LANES;
            store_square(sums + i * pitch, pitch, min(count - i, LANES), features, b, y, x + i,
                         EPILOGUE_ARGUMENTS);
        }
    } else {
        ROLLED (i, count) {
            const float *lanes = (const float *)&sums[i * pitch] + features.first - features.f;
            ROLLED (n, features.end - features.first)
                store_output(lanes[n], b, features.first + n, y, x + i, EPILOGUE_ARGUMENTS);
        }
    }
}

// The same for pixels counted through the whole output, in b, y, x order.
INLINE void store_pixels(const vector_t *sums, int pitch, int count, features_t features, int pixel,
                         EPILOGUE_PARAMETERS)
{
    const int longest = OUTPUT_ROWS_ADJOIN ? OUTPUT_PLANE : OUTPUT_X;
    for (int done = 0, run; done < count; done += run) {
        const int at = pixel + done;
        run = min(count - done, longest - at % longest);
        store_run(sums + done * pitch, pitch, run, features, at / OUTPUT_PLANE,
                  at % OUTPUT_PLANE / OUTPUT_X, at % OUTPUT_X, EPILOGUE_ARGUMENTS);
    }
}
