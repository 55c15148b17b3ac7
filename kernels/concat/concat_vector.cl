// Joins up to eight inputs along an axis. A vector may straddle inputs, so each input gives the
// lanes that lie in it and zeros for the others.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"

// Adds T's lanes, and moves `from` into the frame of the input after it.
#define ADD_INPUT(load, T, buffer)                                               \
    lanes += load(buffer, from, 0);                                              \
    from = place_sum(from, place(AXIS == 0 ? -T##_B : 0, AXIS == 1 ? -T##_F : 0, \
                                 AXIS == 2 ? -T##_Y : 0, AXIS == 3 ? -T##_X : 0))

DEFINE_LOAD_LANES(load_input, INPUT, 1)
DEFINE_LOAD_LANES(load_input2, INPUT2, 1)
#if INPUTS >= 3
DEFINE_LOAD_LANES(load_input3, INPUT3, 1)
#endif
#if INPUTS >= 4
DEFINE_LOAD_LANES(load_input4, INPUT4, 1)
#endif
#if INPUTS >= 5
DEFINE_LOAD_LANES(load_input5, INPUT5, 1)
#endif
#if INPUTS >= 6
DEFINE_LOAD_LANES(load_input6, INPUT6, 1)
#endif
#if INPUTS >= 7
DEFINE_LOAD_LANES(load_input7, INPUT7, 1)
#endif
#if INPUTS >= 8
DEFINE_LOAD_LANES(load_input8, INPUT8, 1)
#endif

__kernel void concat(const __global input_t *input, const __global input_t *input2,
                     const __global input_t *input3, const __global input_t *input4,
                     const __global input_t *input5, const __global input_t *input6,
                     const __global input_t *input7, const __global input_t *input8,
                     __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    Place from = at;
    lanes_t lanes = 0;
    ADD_INPUT(load_input, INPUT, input);
    ADD_INPUT(load_input2, INPUT2, input2);
#if INPUTS >= 3
    ADD_INPUT(load_input3, INPUT3, input3);
#endif
#if INPUTS >= 4
    ADD_INPUT(load_input4, INPUT4, input4);
#endif
#if INPUTS >= 5
    ADD_INPUT(load_input5, INPUT5, input5);
#endif
#if INPUTS >= 6
    ADD_INPUT(load_input6, INPUT6, input6);
#endif
#if INPUTS >= 7
    ADD_INPUT(load_input7, INPUT7, input7);
#endif
#if INPUTS >= 8
    ADD_INPUT(load_input8, INPUT8, input8);
#endif
    store_lanes(output, at, lanes);
}
