// Every layer with weights, as a product of matrices in double: the weights of a group times the
// patches of the input that its output pixels see. An fc is a 1x1 convolution of one pixel.
#include "reference/kind.h"

#include "base/number.h"
#include "base/parallel.h"
#include "layer/kind.h"
#include "reference/quantized.h"

#include "reference/vectorize.h"

// A block's patches stay in the second cache, and a tile's sums in twelve vector registers.
enum { BLOCK_PIXELS = 128, BLOCK_FEATURES = 258, BLOCK_DEPTH = 192 };
enum { LANES = 4, TILE_PIXELS = 2 * LANES, TILE_FEATURES = 6, OUTSIDE = -1 };

typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

typedef struct {
    const Layer *layer;
    const Operands *operands;
    float *output;
    const Task *task;
    Window window;
    Pair input_size;
    int64_t groups, group_inputs, group_outputs, taps, pixels;
    int64_t pixel_blocks, feature_blocks;
} Product;

// Some pixels and some features of one group. The depth counts taps, then the group's inputs.
typedef struct {
    int64_t group, first_feature, features, pixels;
    int64_t at[BLOCK_PIXELS][AXIS_COUNT];
    int64_t sources[BLOCK_PIXELS]; // where each pixel reads its current tap, or OUTSIDE
    double patches[BLOCK_PIXELS / TILE_PIXELS][BLOCK_DEPTH][TILE_PIXELS];
    double weights[TILE_FEATURES][BLOCK_DEPTH];
    double sums[BLOCK_FEATURES][BLOCK_PIXELS];
} Block;

// The input row or column that an output one meets through a tap, which may lie outside.
static inline int64_t source_of(int64_t output, int64_t shift, int64_t stride, bool transposed)
{
    if (!transposed)
        return output * stride + shift;
    return (output - shift) % stride == 0 ? (output - shift) / stride : OUTSIDE;
}

static void find_sources(const Product *product, int64_t tap, Block *block)
{
    const Window *window = &product->window;
    Pair size = product->input_size;
    int64_t shift_y = tap / window->size.x * window->dilation.y - window->pad_before.y;
    int64_t shift_x = tap % window->size.x * window->dilation.x - window->pad_before.x;
    bool transposed = product->layer->transposed;
    for (int64_t pixel = 0; pixel < block->pixels; pixel++) {
        const int64_t *at = block->at[pixel];
        int64_t y = source_of(at[AXIS_Y], shift_y, window->stride.y, transposed);
        int64_t x = source_of(at[AXIS_X], shift_x, window->stride.x, transposed);
        int64_t feature = (at[AXIS_B] * product->groups + block->group) * product->group_inputs;
        bool inside = y >= 0 && y < size.y && x >= 0 && x < size.x;
        block->sources[pixel] = inside ? (feature * size.y + y) * size.x + x : OUTSIDE;
    }
}

// Also finds where each step of the depth lies in a filter.
static void gather_patches(const Product *product, int64_t first, int64_t depth, Block *block,
                           int64_t *in_filter)
{
    int64_t plane = product->input_size.y * product->input_size.x;
    int64_t tiles = ceil_div(block->pixels, TILE_PIXELS);
    float zero = quantized_input_zero(product->layer, product->operands);
    for (int64_t step = 0; step < depth; step++) {
        int64_t tap = (first + step) / product->group_inputs;
        int64_t feature = (first + step) % product->group_inputs;
        if (feature == 0)
            find_sources(product, tap, block);
        in_filter[step] = feature * product->taps + tap;
        const float *input = product->operands->inputs[0] + feature * plane;
        for (int64_t tile = 0; tile < tiles; tile++) {
            for (int lane = 0; lane < TILE_PIXELS; lane++) {
                int64_t source = block->sources[tile * TILE_PIXELS + lane];
                block->patches[tile][step][lane] = source == OUTSIDE ? 0 : input[source] - zero;
            }
        }
    }
}

static void gather_weights(const Product *product, int64_t first_row, int64_t depth,
                           const int64_t *in_filter, Block *block)
{
    for (int64_t row = 0; row < TILE_FEATURES; row++) {
        // The rows beyond the last repeat it, and their sums are never read.
        int64_t feature = block->first_feature + min_i64(first_row + row, block->features - 1);
        const float *filter =
            product->operands->weights + feature * product->group_inputs * product->taps;
        float zero = quantized_weights_zero(product->layer, product->operands, feature);
        for (int64_t step = 0; step < depth; step++)
            block->weights[row][step] = filter[in_filter[step]] - zero;
    }
}

ALSO_FOR("fma")
static void multiply_tile(Block *block, int64_t first_row, int64_t tile, int64_t depth)
{
    Lanes low[TILE_FEATURES] = {0}, high[TILE_FEATURES] = {0};
    for (int64_t step = 0; step < depth; step++) {
        const Lanes *patch = (const Lanes *)block->patches[tile][step];
#pragma GCC unroll 6
        for (int row = 0; row < TILE_FEATURES; row++) {
            low[row] += patch[0] * block->weights[row][step];
            high[row] += patch[1] * block->weights[row][step];
        }
    }
#pragma GCC unroll 6
    for (int row = 0; row < TILE_FEATURES; row++) {
        Lanes *sums = (Lanes *)&block->sums[first_row + row][tile * TILE_PIXELS];
        sums[0] += low[row];
        sums[1] += high[row];
    }
}

static inline double finish_sum(const Product *product, double sum, const int64_t at[AXIS_COUNT])
{
    const Layer *layer = product->layer;
    const Operands *operands = product->operands;
    int64_t b = at[AXIS_B], f = at[AXIS_F], y = at[AXIS_Y], x = at[AXIS_X];
    int64_t second_at[] = {b, f, y * layer->stride2.y, x * layer->stride2.x};
    bool combines = layer_is_residual(layer, 1);
    float second =
        combines ? operands->inputs[1][logical_position(&layer->inputs[1], second_at)] : 0;
    if (layer->quantized)
        return quantized_finish_sum(layer, operands, sum, f, second);
    if (layer->scaled)
        sum *= operands->scales[f];
    if (layer->bias == BIAS_PER_FEATURE)
        sum += operands->bias[f];
    if (layer->bias == BIAS_PER_OUTPUT)
        sum += operands->bias[logical_position(&layer->output, (int64_t[]){0, f, y, x})];
    if (!combines)
        return sum;
    return layer->mode == MODE_PROD ? sum * second : sum + second;
}

static void finish_block(const Product *product, Block *block)
{
    for (int64_t row = 0; row < block->features; row++) {
        for (int64_t pixel = 0; pixel < block->pixels; pixel++) {
            int64_t *at = block->at[pixel];
            at[AXIS_F] = block->first_feature + row;
            product->output[logical_position(&product->layer->output, at)] =
                (float)finish_sum(product, block->sums[row][pixel], at);
        }
    }
}

static void place_block(const Product *product, int64_t index, Block *block)
{
    int64_t first_pixel = index % product->pixel_blocks * BLOCK_PIXELS;
    index /= product->pixel_blocks;
    int64_t first_in_group = index % product->feature_blocks * BLOCK_FEATURES;
    block->group = index / product->feature_blocks;
    block->first_feature = block->group * product->group_outputs + first_in_group;
    block->features = min_i64(BLOCK_FEATURES, product->group_outputs - first_in_group);
    block->pixels = min_i64(BLOCK_PIXELS, product->pixels - first_pixel);

    Tensor pixels = product->layer->output;
    pixels.size[AXIS_F] = 1;
    logical_coordinates(&pixels, first_pixel, block->at[0]);
    for (int64_t pixel = 1; pixel < block->pixels; pixel++) {
        memcpy(block->at[pixel], block->at[pixel - 1], sizeof block->at[0]);
        logical_advance(&pixels, block->at[pixel]);
    }
    for (int64_t pixel = block->pixels; pixel < BLOCK_PIXELS; pixel++)
        block->sources[pixel] = OUTSIDE;
    memset(block->sums, 0, (size_t)round_up(block->features, TILE_FEATURES) * sizeof *block->sums);
}

static void compute_block(size_t index, void *context)
{
    const Product *product = context;
    if (task_cancelled(product->task))
        return;
    SCOPED Block *block = xmalloc(sizeof *block);
    place_block(product, (int64_t)index, block);
    int64_t whole_depth = product->group_inputs * product->taps, in_filter[BLOCK_DEPTH];
    for (int64_t first = 0; first < whole_depth && !task_cancelled(product->task);
         first += BLOCK_DEPTH) {
        int64_t depth = min_i64(BLOCK_DEPTH, whole_depth - first);
        gather_patches(product, first, depth, block, in_filter);
        for (int64_t row = 0; row < block->features; row += TILE_FEATURES) {
            gather_weights(product, row, depth, in_filter, block);
            for (int64_t tile = 0; tile * TILE_PIXELS < block->pixels; tile++)
                multiply_tile(block, row, tile, depth);
        }
    }
    finish_block(product, block);
}

void compute_convolution(const LayerComputation *computation)
{
    const Layer *layer = computation->layer;
    const int64_t *in = layer->inputs[0].size, *out = layer->output.size;
    Product product = {layer, computation->operands, computation->output, computation->task};
    if (!kind_of(layer)->windowed) {
        product.window = (Window){.size = {1, 1}, .stride = {1, 1}};
        product.input_size = (Pair){1, 1};
        product.groups = 1;
        product.group_inputs = in[AXIS_F] * in[AXIS_Y] * in[AXIS_X];
    } else {
        product.window = layer->window;
        product.input_size = (Pair){in[AXIS_Y], in[AXIS_X]};
        product.groups = layer_total_groups(layer);
        product.group_inputs = in[AXIS_F] / product.groups;
    }
    product.group_outputs = out[AXIS_F] / product.groups;
    product.taps = product.window.size.y * product.window.size.x;
    product.pixels = out[AXIS_B] * out[AXIS_Y] * out[AXIS_X];
    product.pixel_blocks = ceil_div(product.pixels, BLOCK_PIXELS);
    product.feature_blocks = ceil_div(product.group_outputs, BLOCK_FEATURES);
    int64_t blocks = product.groups * product.feature_blocks * product.pixel_blocks;
    parallel_for((size_t)blocks, compute_block, &product);
}
