// The worked example of adding a kernel: one work-item computes one output of a convolution. Its
// priority is below every other kernel's, so it runs only when forced. Read it beside
// convolution_tutorial.json; `kernel new NAME --skeleton` writes it with the work left to do.
//
// Step 1, the key. "key" promises the types, layouts and features that the code below handles. A
// layer that requires anything else is rejected, and `explain` says for what. This key leaves out
// "transposed" and "quantization" because nothing here would compute them.
//
// Step 2, validation. What a key can't say goes into "constraints", each with the reason that
// `explain` prints. This kernel has one, since its launch counts batch and features together.
//
// Step 3, the dispatch sizes. "global" asks for a work-item for each x, each y, and each pair of
// batch and feature. With no "local" the driver chooses the work-groups and adds no work-items.
// With one, the global size is rounded up, and the surplus work-items must return at once.
//
// Step 4, the JIT constants. The program is built for one layer, whose every number is a macro:
// INPUT_X, K_Y, STRIDE_X, PAD_TOP and so on. So is each tunable, and each of the manifest's
// "values", such as GROUP_OUTPUTS. `kernel inspect LAYER` lists them all. The compiler unrolls
// loops over them, and drops the branches that the layer doesn't take.
//
//   COMPILER_MODE   only chooses a build option

// The types input_t, weights_t and output_t, and macros that hide type, layout and padding.
#include "tensor.cl"

// The parameters come in the order of the manifest's "args". Without a bias, `bias` is null.
__kernel void convolve(const __global input_t *input, const __global weights_t *weights,
                       const __global float *bias, __global output_t *output)
{
    int x = get_global_id(0), y = get_global_id(1);
    int f = get_global_id(2) % OUTPUT_F, b = get_global_id(2) / OUTPUT_F;

    // "split" and "depthwise": an output feature sees only the input features of its group.
    int first_input = f / GROUP_OUTPUTS * GROUP_INPUTS;

    float sum = 0;
    for (int row = 0; row < K_Y; row++) {
        for (int column = 0; column < K_X; column++) {
            // "dilation" spreads the filter's taps. Those on the pad would add zeros.
            int input_y = y * STRIDE_Y + row * DILATION_Y - PAD_TOP;
            int input_x = x * STRIDE_X + column * DILATION_X - PAD_LEFT;
            if (input_y < 0 || input_y >= INPUT_Y || input_x < 0 || input_x >= INPUT_X)
                continue;
            // INDEX_OF is what earns "offset", "pitches", "batching" and both layouts. LOAD reads
            // f16 on any device, which earns "fp16_emulation". WEIGHTS_INDEX follows the
            // manifest's "weights_layout", which could as well be yxio, iyxo or oyxi.
            for (int i = 0; i < GROUP_INPUTS; i++) {
                int source = INDEX_OF(INPUT, b, first_input + i, input_y, input_x);
                sum += LOAD(INPUT, input, source) *
                       LOAD(WEIGHTS, weights, WEIGHTS_INDEX(f, i, row, column));
            }
        }
    }

    // The three forms of bias, then the activation. store_output does all this, and more.
    if (BIAS_PER_OUTPUT)
        sum += bias[(f * OUTPUT_Y + y) * OUTPUT_X + x];
    else if (BIAS)
        sum += bias[f];
    STORE(OUTPUT, output, INDEX_OF(OUTPUT, b, f, y, x), ACTIVATE(sum));
}
