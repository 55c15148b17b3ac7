// The tensor cores' product, in NVIDIA's PTX. Without tensor cores it is spelt out in plain OpenCL
// C, slowly, so that Oclgrind and a CPU device can check the kernels that use it.
//
// The 32 lanes of a warp multiply 16 features x 16 k of weights by 16 k x 8 pixels. Which of the 16
// k sits where doesn't matter as long as both operands agree, so a lane simply holds neighbours.
// With g = lane / 4 and t = lane % 4:
//
//   pixels    four k from 4t, of pixel g. A fragment has them for two products
//   weights   the first two of those k for feature g, then for g + 8; then the other two likewise
//   sums      feature g at pixels 2t and 2t + 1, then feature g + 8 at the same

enum { OF_WEIGHTS, OF_PIXELS };

// A work-item holds its own lane of an operand, or to do without the warp, every lane that it
// needs.
#define LANES_HELD (HAS_TENSOR_CORES ? 1 : 8)

typedef struct {
    uint4 held[LANES_HELD];
} Fragment;

INLINE uint lane_held(int operand, int which)
{
    uint lane = get_local_id(0) % 32;
    return HAS_TENSOR_CORES       ? lane
           : operand == OF_PIXELS ? lane % 4 * 8 + which
                                  : lane / 4 * 4 + which % 4;
}

// `value` is an expression of `lane`.
#define LOAD_FRAGMENT(fragment, operand, lane, value) \
    for (int nth = 0; nth < LANES_HELD; nth++) {      \
        uint lane = lane_held(operand, nth);          \
        (fragment).held[nth] = (value);               \
    }

#if HAS_TENSOR_CORES

INLINE float4 multiply_fragments(float4 sums, const Fragment *of_weights, const Fragment *of_pixels,
                                 int second)
{
    uint4 weights = of_weights->held[0], pixels = of_pixels->held[0];
    float a = sums.x, b = sums.y, c = sums.z, d = sums.w;
    __asm__ volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                     "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                     : "+f"(a), "+f"(b), "+f"(c), "+f"(d)
                     : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w),
                       "r"(second ? pixels.z : pixels.x), "r"(second ? pixels.w : pixels.y));
    return (float4)(a, b, c, d);
}

#else

// One sum: of feature g + 8 * `feature` at pixel 2t + `pixel`.
static __attribute__((noinline)) float sum_of(const Fragment *weights, const Fragment *pixels,
                                              int second, int feature, int pixel)
{
    float sum = 0;
    ROLLED (k, 16)
        sum += vload_half(k / 4 * 8 + k % 4 / 2 * 4 + feature * 2 + k % 2, (const half *)weights) *
               vload_half(pixel * 32 + k / 4 * 8 + second * 4 + k % 4, (const half *)pixels);
    return sum;
}

static __attribute__((noinline)) float4 multiply_fragments(float4 sums, const Fragment *weights,
                                                           const Fragment *pixels, int second)
{
    return sums +
           (float4)(sum_of(weights, pixels, second, 0, 0), sum_of(weights, pixels, second, 0, 1),
                    sum_of(weights, pixels, second, 1, 0), sum_of(weights, pixels, second, 1, 1));
}

#endif

// Rows and columns are dealt to the lanes so that each ends with blocks of 4x4 neighbours.
INLINE int row_in_place(uint place)
{
    return place / 16 * 16 + place % 8 / 2 * 4 + place / 8 % 2 * 2 + place % 2;
}

INLINE int column_in_place(uint place)
{
    return place / 32 * 32 + place % 8 * 4 + place / 8 % 4;
}

// Four rows of four columns, from the sums of two neighbouring products along each.
INLINE void gather_block(float4 *block, const float4 *first, const float4 *second)
{
    UNROLLED (i, 2) {
        block[2 * i] = (float4)(first[i].x, first[i].z, second[i].x, second[i].z);
        block[2 * i + 1] = (float4)(first[i].y, first[i].w, second[i].y, second[i].w);
    }
}

// The weights of gpu_product.cl as [column tile][32 k][16 columns][first or second product][lane].
__kernel void pack_weights(const __global half *weights, __global half *packed)
{
    uint id = get_global_id(0), element = id % 8, lane = id / 8 % 32, second = id / 256 % 2;
    uint slabs = PADDED_DEPTH / 32, column_tile = id / (32 * TILE_N * slabs);
    int k =
        id / (32 * TILE_N) % slabs * 32 + lane % 4 * 8 + second * 4 + element / 4 * 2 + element % 2;
    int place = id / 512 % (TILE_N / 16) * 16 + element / 2 % 2 * 8 + lane / 4;
    int column = column_tile % COLUMN_TILES * TILE_N + column_in_place(place);
    vstore_half(weight_at(weights, column_tile / COLUMN_TILES, k, column), id, packed);
}
