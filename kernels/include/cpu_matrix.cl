// Moves parts of matrices with any pitches to and from vectors, for the CPU's matmul and attention.
// Types and pitches are constants, so one branch of each function is left.
#include "cpu_exp.cl"
#include "cpu_tile.cl"

#define LOAD_TYPED(type, buffer, index) PASTE(load_typed, LANES)(type, buffer, index)

// `count` elements that are `pitch` apart, or LANES if that is fewer. The other lanes are zero.
INLINE vector_t load_lanes(int type, const __global void *buffer, int index, int pitch, int count)
{
    if (pitch == 1 && count >= LANES)
        return LOAD_TYPED(type, buffer, index);
    float lanes[LANES];
    STORE_LANES((vector_t)0, lanes);
    ROLLED (lane, min(count, LANES))
        lanes[lane] = load_typed1(type, buffer, index + lane * pitch);
    return LOAD_LANES(lanes);
}

// Applies the activation first.
INLINE void store_lanes(__global output_t *output, int index, int count, vector_t values)
{
    values = ACTIVATE(values);
    if (OUTPUT_PITCH_X == 1 && count >= LANES) {
        write_output(output, index, values);
        return;
    }
    float lanes[LANES];
    STORE_LANES(values, lanes);
    ROLLED (lane, min(count, LANES))
        STORE(OUTPUT, output, index + lane * OUTPUT_PITCH_X, lanes[lane]);
}

// Fills every VECTORS-th vector of `panel` for `steps` steps. Each has `count` lanes, and then
// zeros.
INLINE void load_panel(vector_t *panel, int type, const __global void *buffer, int index,
                       int lane_pitch, int count, int step_pitch, int steps)
{
    int done = 0;
    for (; lane_pitch != 1 && step_pitch == 1 && count > 0 && done + LANES <= steps;
         done += LANES) {
        vector_t square[LANES];
        UNROLLED (lane, LANES)
            square[lane] = lane < count ? LOAD_TYPED(type, buffer, index + lane * lane_pitch + done)
                                        : (vector_t)0;
        transpose(square);
        UNROLLED (step, LANES)
            panel[(done + step) * VECTORS] = square[step];
    }
    ROLLED (step, steps - done)
        panel[(done + step) * VECTORS] =
            load_lanes(type, buffer, index + (done + step) * step_pitch, lane_pitch, count);
}
