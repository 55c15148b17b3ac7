// A fully connected layer at batch 1, after the design of clDNN's kernel of this name. A sub-group
// of 16 work-items computes one slice of 16 outputs, from weights in os_i_osv16.
//
// Everything is read in blocks of 16 chunks of 32 bits, one for each work-item. A block of the
// input goes with 16 blocks of weights, the n-th of which needs the input chunk of work-item n.
// In f32 a weight block is one input's 16 weights, so a work-item sums its own output. In f16 it is
// two inputs' weights: the lower 8 work-items each sum two outputs over the even inputs, the upper
// 8 the same outputs over the odd ones, and they exchange their sums at the end.
//
//   COMPILER_MODE   only chooses a build option
#include "tensor.cl"

#define SLICE 16
#define INPUTS_PER_BLOCK (SLICE * 4 / INPUT_BYTES)
#define INPUT_PREFETCH 2
#define INPUTS_PER_STEP (INPUT_PREFETCH * INPUTS_PER_BLOCK)

#if INPUT_TYPE == TYPE_F32
typedef float partial_t;

static inline partial_t product(uint input_chunk, uint weight_chunk)
{
    return as_float(input_chunk) * as_float(weight_chunk);
}

static inline float own_sum(partial_t partial)
{
    return partial;
}
#else
typedef float2 partial_t;

static inline partial_t product(uint input_chunk, uint weight_chunk)
{
    float2 inputs = vload_half2(0, (const __private half *)&input_chunk);
    float2 weights = vload_half2(0, (const __private half *)&weight_chunk);
    return weights * (get_sub_group_local_id() < SLICE / 2 ? inputs.s0 : inputs.s1);
}

// One float at a time, since PoCL can't shuffle vectors.
static inline float sum_of_halves(float partial)
{
    uint holder = get_sub_group_local_id() / 2;
    return intel_sub_group_shuffle(partial, holder) +
           intel_sub_group_shuffle(partial, holder + SLICE / 2);
}

static inline float own_sum(partial_t partial)
{
    float even = sum_of_halves(partial.s0), odd = sum_of_halves(partial.s1);
    return get_sub_group_local_id() % 2 ? odd : even;
}
#endif

static inline partial_t multiply_block(uint input_chunk, const __global uint *weights)
{
    uint weight_chunks[SLICE];
    vstore8(intel_sub_group_block_read8(weights), 0, weight_chunks);
    vstore8(intel_sub_group_block_read8(weights + 8 * SLICE), 1, weight_chunks);
    partial_t partial = 0;
#pragma unroll
    for (uint n = 0; n < SLICE; n++)
        partial += product(intel_sub_group_shuffle(input_chunk, n), weight_chunks[n]);
    return partial;
}

#if HAS_REQUIRED_SUBGROUP_SIZE
__attribute__((intel_reqd_sub_group_size(SLICE)))
#endif
__attribute__((reqd_work_group_size(SLICE, 1, 1))) __kernel void
connect(const __global input_t *input, const __global weights_t *weights, EPILOGUE_PARAMETERS)
{
    const __global weights_t *slice = weights + get_group_id(0) * INPUT_COUNT * SLICE;
    partial_t partial = 0;
    int done = 0;
    for (; done + INPUTS_PER_STEP <= INPUT_COUNT; done += INPUTS_PER_STEP) {
        uint2 input_chunks = intel_sub_group_block_read2((const __global uint *)(input + done));
        const __global uint *blocks = (const __global uint *)(slice + done * SLICE);
        partial += multiply_block(input_chunks.s0, blocks);
        partial += multiply_block(input_chunks.s1, blocks + SLICE * SLICE);
    }

    float sum = own_sum(partial);
    int member = get_sub_group_local_id();
    for (; done < INPUT_COUNT; done++)
        sum += LOAD(INPUT, input, done) * LOAD(WEIGHTS, slice, done * SLICE + member);
    int feature = get_group_id(0) * SLICE + member;
    if (feature < OUTPUT_F)
        store_output(sum, 0, feature, 0, 0, EPILOGUE_ARGUMENTS);
}
