// A convolution or a fully connected layer, seen as a matrix product for each group:
//
//   sums[row][column] = the sum over k of input[row][k] * weights[k][column]
//
// A row is an output pixel of an image, a column is an output feature, and k counts the filter's
// taps and the input's features. The input matrix is never built: its runs are found as they are
// needed. A fully connected layer is a filter as large as its input.
//
// From the manifest:
//   FEATURES          input features in a group. With FLAT, all of an image's elements
//   PADDED_FEATURES   FEATURES in whole runs, so that no run straddles two taps
//   RUNS_ALONG_X      optional: runs of k follow the filter's rows, and not the features
//   TILE_K            how much of k is read at a time
//   PADDED_DEPTH      how far k runs in the end; the matrices are zero beyond DEPTH

#include "gpu_access.cl"

#if KIND == KIND_FC
#define FILTER_Y (FLAT ? 1 : INPUT_Y)
#define FILTER_X (FLAT ? 1 : INPUT_X)
#else
#define FLAT 0
#define FILTER_Y K_Y
#define FILTER_X K_X
#endif
#define TAPS (FILTER_Y * FILTER_X)
#define DEPTH (TAPS * PADDED_FEATURES)
#define IN_DEPTH(k) (DEPTH == PADDED_DEPTH || (k) < DEPTH)

// k runs through every tap of one block of features before the next block, because neighbouring
// taps read nearly the same pixels, which are then still in the cache.
#if RUNS_ALONG_X
#define FEATURE_BLOCK 1
#else
#define FEATURE_BLOCK (PADDED_FEATURES % TILE_K == 0 ? TILE_K : PADDED_FEATURES)
#endif

typedef struct {
    int b, y, x;
} Pixel;

typedef struct {
    int f, y, x;
} Tap;

// Whether a tensor's pixels are evenly spaced through all its images. They can then be addressed
// as one long line, without the divisions that find b, y and x.
#define ONE_LINE(T) \
    (T##_PITCH_Y == OUTPUT_X * T##_PITCH_X && (T##_B == 1 || T##_PITCH_B == OUTPUT_Y * T##_PITCH_Y))
#define UNPADDED (!TRANSPOSED && PAD_TOP + PAD_BOTTOM + PAD_LEFT + PAD_RIGHT == 0)

INLINE Pixel pixel_in_line(int row)
{
    Pixel pixel = {0, 0, row};
    return pixel;
}

INLINE Pixel output_pixel(uint row)
{
    Pixel pixel = {row / (OUTPUT_Y * OUTPUT_X), row / OUTPUT_X % OUTPUT_Y, row % OUTPUT_X};
    return pixel;
}

// Written with subtractions, because in a loop NVIDIA's compiler narrows a remainder of a remainder
// to eight bits, and can then make 256 of a 0.
INLINE Tap tap_at(uint k)
{
    uint tap = k / FEATURE_BLOCK, line = tap / FILTER_X, block = line / FILTER_Y;
    Tap place = {block * FEATURE_BLOCK + k % FEATURE_BLOCK, line - block * FILTER_Y,
                 tap - line * FILTER_X};
    return place;
}

// Zero beyond the matrix. The weights are in oiyx order.
INLINE float weight_at(const __global weights_t *weights, int group, int k, int column)
{
    Tap tap = tap_at(k);
    if (k >= DEPTH || tap.f >= FEATURES || column >= GROUP_OUTPUTS)
        return 0;
    int filter = (group * GROUP_OUTPUTS + column) * FEATURES + tap.f;
    return LOAD(WEIGHTS, weights, (filter * FILTER_Y + tap.y) * FILTER_X + tap.x);
}

// The input pixel under a row's first tap. Rows beyond the last repeat it, and are never stored.
INLINE Pixel window_at(int row)
{
    row = min(row, OUTPUT_B * OUTPUT_Y * OUTPUT_X - 1);
    if (KIND != KIND_FC && UNPADDED && TAPS * STRIDE_Y * STRIDE_X == 1 && ONE_LINE(INPUT))
        return pixel_in_line(row);
    Pixel pixel = output_pixel(row);
    pixel.y = TRANSPOSED ? pixel.y + PAD_TOP : pixel.y * STRIDE_Y - PAD_TOP;
    pixel.x = TRANSPOSED ? pixel.x + PAD_LEFT : pixel.x * STRIDE_X - PAD_LEFT;
    return pixel;
}

// Moves a window's pixel to a tap. False where the tap meets no pixel of the input.
INLINE bool move_to_tap(Pixel *pixel, Tap tap)
{
    if (TRANSPOSED) {
        int y = pixel->y - tap.y * DILATION_Y, x = pixel->x - tap.x * DILATION_X;
        pixel->y = y % STRIDE_Y == 0 ? y / STRIDE_Y : -1;
        pixel->x = x % STRIDE_X == 0 ? x / STRIDE_X : -1;
    } else {
        pixel->y += tap.y * DILATION_Y;
        pixel->x += tap.x * DILATION_X;
    }
    return UNPADDED || (((uint)pixel->y < INPUT_Y) & ((uint)pixel->x < INPUT_X));
}

INLINE int input_index(Pixel pixel, int group, int f)
{
    if (FLAT)
        return pixel.b * FEATURES + f;
    return INDEX_OF(INPUT, pixel.b, group * FEATURES + f, pixel.y, pixel.x);
}

#define PACKED_TYPE WEIGHTS_TYPE
#define OPERAND_ADJOINS (FLAT || FEATURES_ADJOIN(INPUT, 4))

typedef input_t operand_t, packed_t;
typedef Pixel Window;

// input[row][k] to input[row][k + 3], for a k that is a multiple of four.
INLINE float4 operand_run(const __global operand_t *input, Window pixel, int group, int k)
{
    Tap tap = tap_at(k);
    if (!(move_to_tap(&pixel, tap) & IN_DEPTH(k)))
        return 0;
    if (FEATURES % 4 == 0 && (FLAT || FEATURES_ALIGNED(INPUT)))
        return load_run(INPUT_TYPE, input, input_index(pixel, group, tap.f));
    float run[4];
    UNROLLED (i, 4) {
        bool exists = FEATURES == PADDED_FEATURES || tap.f + i < FEATURES;
        run[i] = exists ? LOAD(INPUT, input, input_index(pixel, group, tap.f + i)) : 0;
    }
    return (float4)(run[0], run[1], run[2], run[3]);
}
