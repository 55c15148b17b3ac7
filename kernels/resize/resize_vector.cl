// Nearest-neighbour and bilinear resizing. Positions are fractions of integers, so that every
// device takes the same neighbour.
//
//   WIDTH   the neighbouring outputs that a work-item computes as one vector
//   GROUP   the work-items in a work-group
#include "lanes.cl"
#include "loops.cl"

enum { HALF_PIXEL, ASYMMETRIC, ALIGN_CORNERS, TF_HALF_PIXEL };
enum { HALF_DOWN, HALF_UP, FLOOR, CEIL };

#if (OUTPUT_Y + RESIZE_TIMES_Y + 1) * (INPUT_Y + RESIZE_OVER_Y) < (1 << 28) && \
    (OUTPUT_X + RESIZE_TIMES_X + 1) * (INPUT_X + RESIZE_OVER_X) < (1 << 28)
typedef int fraction_t;
#else
typedef long fraction_t;
#endif

// The two entries around a position, and the share of the second.
typedef struct {
    int first, second;
    float share;
} Neighbours;

static inline Neighbours neighbours(int position, int input, int output, fraction_t times,
                                    fraction_t over)
{
    if (!times || RESIZE_GRID == ALIGN_CORNERS) {
        times = max(output - (RESIZE_GRID == ALIGN_CORNERS), 1);
        over = input - (RESIZE_GRID == ALIGN_CORNERS);
    }
    fraction_t start = RESIZE_GRID == HALF_PIXEL      ? over - times
                       : RESIZE_GRID == TF_HALF_PIXEL ? over
                                                      : 0;
    fraction_t unit = 2 * times, source = 2 * position * over + start, last = (input - 1) * unit;
    source = source < 0 ? 0 : source > last ? last : source;
    if (MODE == MODE_NEAREST)
        source += RESIZE_ROUND == FLOOR  ? 0
                  : RESIZE_ROUND == CEIL ? unit - 1
                                         : times - (RESIZE_ROUND == HALF_DOWN);
    int first = source / unit;
    fraction_t rest = source - first * unit;
    Neighbours found = {first, first + (rest > 0), rest * (1.0f / unit)};
    return found;
}

#define ROWS(y) neighbours(y, INPUT_Y, OUTPUT_Y, RESIZE_TIMES_Y, RESIZE_OVER_Y)
#define COLUMNS(x) neighbours(x, INPUT_X, OUTPUT_X, RESIZE_TIMES_X, RESIZE_OVER_X)

DEFINE_LOAD_LANES(load_input, INPUT, 1)

// An entry without a share is left out, in case it is infinite.
static inline lanes_t blend(lanes_t first, lanes_t second, lanes_t share)
{
    return share == 0.0f ? first : first * (1.0f - share) + second * share;
}

// One row of the input, at the columns of the lanes.
static inline lanes_t resize_row(const __global input_t *input, Place at, int y)
{
    if (WALK != LAYOUT_BFYX) {
        Neighbours columns = COLUMNS(at.x);
        lanes_t left = load_input(input, place(at.b, at.f, y, columns.first), 0);
        if (MODE == MODE_NEAREST)
            return left;
        return blend(left, load_input(input, place(at.b, at.f, y, columns.second), 0),
                     columns.share);
    }
    float left[WIDTH], right[WIDTH], shares[WIDTH];
#pragma unroll
    for (int lane = 0; lane < WIDTH; lane++) {
        Neighbours columns = COLUMNS(lane_or_last(at, lane).x);
        left[lane] = LOAD(INPUT, input, INDEX_OF(INPUT, at.b, at.f, y, columns.first));
        if (MODE != MODE_NEAREST)
            right[lane] = LOAD(INPUT, input, INDEX_OF(INPUT, at.b, at.f, y, columns.second));
        shares[lane] = columns.share;
    }
    if (MODE == MODE_NEAREST)
        return lanes_from_array(left);
    return blend(lanes_from_array(left), lanes_from_array(right), lanes_from_array(shares));
}

// Where rows are enlarged, one vector of the input holds all that a vector of outputs needs. A CPU
// then picks lanes from a register, rather than elements from memory.
#define COLUMNS_OVER (RESIZE_TIMES_X ? RESIZE_OVER_X : INPUT_X)
#define COLUMNS_TIMES (RESIZE_TIMES_X ? RESIZE_TIMES_X : OUTPUT_X)
#define SHUFFLES                                                                                  \
    (!DEVICE_GPU && WALK == LAYOUT_BFYX && WIDTH >= 8 && INPUT_X >= WIDTH && OUTPUT_X >= WIDTH && \
     (WIDTH - 1) * COLUMNS_OVER <= (WIDTH - 3) * COLUMNS_TIMES &&                                 \
     (WIDTH - 1) * INPUT_X <= (WIDTH - 3) * OUTPUT_X)

#if SHUFFLES
static inline lanes_t resize_by_shuffles(const __global input_t *input, Place at, Neighbours rows)
{
    int start = min(COLUMNS(at.x).first, INPUT_X - WIDTH);
    lanes_t window =
        LOAD_VECTOR(WIDTH, INPUT, input, INDEX_OF(INPUT, at.b, at.f, rows.first, start));
    if (MODE != MODE_NEAREST)
        window =
            blend(window,
                  LOAD_VECTOR(WIDTH, INPUT, input, INDEX_OF(INPUT, at.b, at.f, rows.second, start)),
                  rows.share);
    uint left[WIDTH], right[WIDTH];
    float shares[WIDTH];
#pragma clang loop unroll(disable) vectorize(enable) vectorize_width(WIDTH)
    for (int lane = 0; lane < WIDTH; lane++) {
        Neighbours columns = COLUMNS(at.x + lane);
        left[lane] = columns.first - start;
        right[lane] = columns.second - start;
        shares[lane] = columns.share;
    }
    lanes_t first = shuffle(window, lanes_from_array(left));
    return MODE == MODE_NEAREST
               ? first
               : blend(first, shuffle(window, lanes_from_array(right)), lanes_from_array(shares));
}
#endif

__kernel void resize(const __global input_t *input, __global output_t *output)
{
    Place at;
    if (!lanes_start(&at))
        return;
    Neighbours rows = ROWS(at.y);
#if SHUFFLES
    lanes_t lanes = resize_by_shuffles(input, at, rows);
#else
    lanes_t lanes = resize_row(input, at, rows.first);
    if (MODE != MODE_NEAREST)
        lanes = blend(lanes, resize_row(input, at, rows.second), rows.share);
#endif
    store_lanes(output, at, lanes);
}
