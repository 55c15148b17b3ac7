// What every CPU kernel uses. A work-item runs alone on a core and computes with explicit vectors
// of LANES floats, since no driver vectorises across work-items as well as that.
#include "loops.cl"
#include "tensor.cl"

typedef FLOATS(LANES) vector_t;

// PoCL's vstore16() is three stores. An access through this type is one, at any alignment.
typedef vector_t __attribute__((aligned(4))) unaligned_t;

#define LOAD_LANES(floats) (*(const unaligned_t *)(floats))
#define STORE_LANES(vector, floats) (*(unaligned_t *)(floats) = (vector))

// PoCL compiles a kernel's body three times, but a function that it calls only once.
#define SEPARATE static __attribute__((noinline))

// Starts to bring a line into the second-level cache, where the compiler targets the CPU itself.
// OpenCL's own prefetch() does nothing on PoCL, and is slow in Intel's runtime.
#if defined(__x86_64__) || defined(__aarch64__)
#define PREFETCH(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)
#else
#define PREFETCH(address) (void)(address)
#endif

#define OUTPUT_PLANE (OUTPUT_Y * OUTPUT_X)

// Whether a column past the end of an output row is the start of the next.
#if KIND == KIND_CONV_ELTWISE
#define OUTPUT_ROWS_ADJOIN                          \
    (OUTPUT_PITCH_Y == OUTPUT_X * OUTPUT_PITCH_X && \
     INPUT2_PITCH_Y * STRIDE2_Y == OUTPUT_X * INPUT2_PITCH_X * STRIDE2_X)
#else
#define OUTPUT_ROWS_ADJOIN (OUTPUT_PITCH_Y == OUTPUT_X * OUTPUT_PITCH_X)
#endif

// Where part `part` starts, when `count` things are cut into `parts` that differ by at most one.
INLINE int share_start(int part, int parts, int count)
{
    return (int)((long)part * count / parts);
}

INLINE void write_output(__global output_t *output, int index, vector_t values)
{
    if (OUTPUT_TYPE == TYPE_F32)
        *(__global unaligned_t *)(output + index) = values;
    else
        STORE_VECTOR(LANES, OUTPUT, output, index, values);
}

// Reads `count` neighbouring inputs, or LANES if that is fewer. The other lanes are zero.
INLINE vector_t load_some(const __global input_t *input, int index, int count)
{
    if (count >= LANES)
        return LOAD_VECTOR(LANES, INPUT, input, index);
    float lanes[LANES];
    STORE_LANES((vector_t)0, lanes);
    ROLLED (lane, count)
        lanes[lane] = LOAD(INPUT, input, index + lane);
    return LOAD_LANES(lanes);
}

// A half that is converted on its own costs several times the arithmetic that it feeds. So the
// halves that a kernel will broadcast are first widened, by the vector, into private memory.
#define HALVES (INPUT_TYPE == TYPE_F16)

INLINE void widen(float *floats, const __global input_t *values, int step, int count)
{
    const int vectors = step == 1 ? count / LANES : 0;
    ROLLED (v, vectors)
        STORE_LANES(LOAD_VECTOR(LANES, INPUT, values, v * LANES), floats + v * LANES);
    floats += vectors * LANES;
    values += vectors * LANES;
    ROLLED (i, count - vectors * LANES)
        floats[i] = LOAD(INPUT, values, i * step);
}

// Every other lane of two vectors, from lane 0 or 1. It is one instruction, where .even is three.
#ifdef OCLGRIND // It takes some of that instruction's lanes for uninitialised.
#define DEAL(a, b, first) shuffle2(a, b, (PASTE(uint, LANES))(PASTE(EVERY_OTHER, LANES)(first)))
#else
#define DEAL(a, b, first) __builtin_shufflevector(a, b, PASTE(EVERY_OTHER, LANES)(first))
#endif
#define EVERY_OTHER4(i) i, i + 2, i + 4, i + 6
#define EVERY_OTHER8(i) EVERY_OTHER4(i), EVERY_OTHER4(i + 8)
#define EVERY_OTHER16(i) EVERY_OTHER8(i), EVERY_OTHER8(i + 16)

// Each round deals the even lanes to the first half of the rows and the odd lanes to the second.
INLINE void transpose(vector_t *rows)
{
    UNROLLED (round, LANES == 16 ? 4 : LANES == 8 ? 3 : 2) {
        vector_t dealt[LANES];
        UNROLLED (i, LANES / 2) {
            dealt[i] = DEAL(rows[2 * i], rows[2 * i + 1], 0);
            dealt[LANES / 2 + i] = DEAL(rows[2 * i], rows[2 * i + 1], 1);
        }
        UNROLLED (i, LANES)
            rows[i] = dealt[i];
    }
}
