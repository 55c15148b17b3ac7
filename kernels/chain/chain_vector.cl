// Evaluates a formula of up to eight inputs, each repeated along its axes of size 1. The values on
// the way stay in registers, as floats.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "broadcast.cl"
#include "formula.cl"

DEFINE_LOAD_BROADCAST(load_input1, INPUT)
#if INPUTS >= 2
DEFINE_LOAD_BROADCAST(load_input2, INPUT2)
#endif
#if INPUTS >= 3
DEFINE_LOAD_BROADCAST(load_input3, INPUT3)
#endif
#if INPUTS >= 4
DEFINE_LOAD_BROADCAST(load_input4, INPUT4)
#endif
#if INPUTS >= 5
DEFINE_LOAD_BROADCAST(load_input5, INPUT5)
#endif
#if INPUTS >= 6
DEFINE_LOAD_BROADCAST(load_input6, INPUT6)
#endif
#if INPUTS >= 7
DEFINE_LOAD_BROADCAST(load_input7, INPUT7)
#endif
#if INPUTS >= 8
DEFINE_LOAD_BROADCAST(load_input8, INPUT8)
#endif

#define formula_input(number) load_input##number(input##number, at)

__kernel void chain(const __global void *input1, const __global void *input2,
                    const __global void *input3, const __global void *input4,
                    const __global void *input5, const __global void *input6,
                    const __global void *input7, const __global void *input8,
                    __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    const lanes_t CHAIN_EXPR;
    store_lanes(output, at, result);
}
