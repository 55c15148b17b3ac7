// The distributions of a case's parameters. Each draw_ function sets some that belong together.
#include "check/sampler.h"

#include "base/number.h"
#include "layer/kind.h"

typedef struct {
    int64_t *params;
    const Kernel *kernel;
    Random *random;
} CaseDraw;

static const KindInfo *drawn_kind(const CaseDraw *draw)
{
    return kind_table[draw->params[CASE_PARAM_KIND]];
}

static int64_t up_to(const CaseDraw *draw, int64_t most)
{
    return random_between(draw->random, 0, most);
}

static bool one_in(const CaseDraw *draw, int64_t count)
{
    return up_to(draw, count - 1) == 0;
}

// Mostly 0, and else from 1 to `most`.
static int64_t seldom(const CaseDraw *draw, int64_t one_time_in, int64_t most)
{
    return one_in(draw, one_time_in) ? 1 + up_to(draw, most - 1) : 0;
}

// The position of one of the set's bits below `limit`, or 0 when it has none.
static int64_t member_of(const CaseDraw *draw, uint64_t set, int limit)
{
    set &= BIT(limit) - 1;
    if (!set)
        return 0;
    for (int64_t skipped = up_to(draw, __builtin_popcountll(set) - 1); skipped > 0; skipped--)
        set &= set - 1;
    return __builtin_ctzll(set);
}

// A size of up to about `most`, less one.
static int64_t some_size(const CaseDraw *draw, int64_t most)
{
    int64_t block = one_in(draw, 2) ? 16 : 4 << up_to(draw, 4);
    int64_t multiple = block * (1 + up_to(draw, max_i64(most / block - 1, 0)));
    int64_t style = block > most ? up_to(draw, 1) : up_to(draw, 4);
    if (style <= 1)
        return up_to(draw, style ? most - 1 : min_i64(most - 1, 8));
    return style == 2 ? multiple - 2 * up_to(draw, 1) : multiple - 1;
}

// Mostly the same in y and x.
static void set_pair(const CaseDraw *draw, CaseParam first, int64_t y, int64_t other_x)
{
    draw->params[first] = y;
    draw->params[first + 1] = one_in(draw, 4) ? other_x : y;
}

static void draw_kind(const CaseDraw *draw)
{
    draw->params[CASE_PARAM_KIND] = member_of(draw, draw->kernel->kinds, KIND_COUNT);
    // The kind takes the remainder, and six values are fair to one, two and three modes.
    int modes = drawn_kind(draw)->mode_count;
    draw->params[CASE_PARAM_MODE] = up_to(draw, modes > 3 ? modes - 1 : 5);
    draw->params[CASE_PARAM_IN_PLACE] = one_in(draw, 3);
}

static void draw_types(const CaseDraw *draw)
{
    const uint64_t *sets = draw->kernel->key.sets;
    draw->params[CASE_PARAM_TYPE] = member_of(draw, sets[KEY_INPUT_TYPES], TYPE_COUNT);
    // Floats are what networks mostly use.
    if (type_is_integer((DataType)draw->params[CASE_PARAM_TYPE]))
        draw->params[CASE_PARAM_TYPE] = member_of(draw, sets[KEY_INPUT_TYPES], TYPE_COUNT);
    draw->params[CASE_PARAM_OUTPUT_TYPE] =
        one_in(draw, 4) ? 1 + member_of(draw, sets[KEY_OUTPUT_TYPES], TYPE_COUNT) : 0;
}

static void draw_layouts(const CaseDraw *draw)
{
    const uint64_t *sets = draw->kernel->key.sets;
    bool often = drawn_kind(draw)->converts_layout;
    draw->params[CASE_PARAM_LAYOUT] = member_of(draw, sets[KEY_INPUT_LAYOUTS], LAYOUT_ANY);
    draw->params[CASE_PARAM_OUTPUT_LAYOUT] =
        one_in(draw, 3) != often ? 1 + member_of(draw, sets[KEY_OUTPUT_LAYOUTS], LAYOUT_ANY) : 0;
    draw->params[CASE_PARAM_FURTHER_LAYOUT] =
        one_in(draw, 4) ? 1 + member_of(draw, sets[KEY_INPUT_LAYOUTS], LAYOUT_ANY) : 0;
}

static void draw_epilogue(const CaseDraw *draw)
{
    draw->params[CASE_PARAM_BIAS] = seldom(draw, 2, 2);
    draw->params[CASE_PARAM_SCALED] = one_in(draw, 4);
    draw->params[CASE_PARAM_TF32] = one_in(draw, 8);
    draw->params[CASE_PARAM_QUANTIZED] = !one_in(draw, 3);
    draw->params[CASE_PARAM_WEIGHTS_ZP] = one_in(draw, 3);
    draw->params[CASE_PARAM_DYNAMIC] = one_in(draw, 3);
}

// An activation can hide a wrong sum, so many layers have none.
static void draw_activation(const CaseDraw *draw)
{
    bool wanted = one_in(draw, 2) || drawn_kind(draw)->only_activates;
    draw->params[CASE_PARAM_ACTIVATION] = !wanted           ? ACT_NONE
                                          : one_in(draw, 4) ? ACT_RELU
                                                            : up_to(draw, ACT_COUNT - 1);
}

static void draw_batch(const CaseDraw *draw)
{
    bool large = one_in(draw, drawn_kind(draw)->matrix_sized ? 2 : 8);
    draw->params[CASE_PARAM_BATCH] = large ? some_size(draw, 72) : seldom(draw, 2, 3);
}

static int64_t most_features(const CaseDraw *draw)
{
    bool matrix = drawn_kind(draw)->matrix_sized;
    if (one_in(draw, matrix ? 4 : 16))
        return matrix ? 9000 : 2100;
    return matrix ? 700 : one_in(draw, 4) ? 320 : 72;
}

static void draw_features(const CaseDraw *draw)
{
    draw->params[CASE_PARAM_FEATURES] = some_size(draw, most_features(draw));
}

static void draw_output_features(const CaseDraw *draw)
{
    draw->params[CASE_PARAM_OUTPUT_FEATURES] = some_size(draw, most_features(draw));
}

static void draw_groups(const CaseDraw *draw)
{
    int64_t *params = draw->params;
    params[CASE_PARAM_GROUPS] = seldom(draw, 6, 4);
    params[CASE_PARAM_SPLIT] = seldom(draw, 8, 2);
    draw_features(draw);
    draw_output_features(draw);
    bool convolution = drawn_kind(draw)->weights_shape && drawn_kind(draw)->windowed;
    if (convolution && one_in(draw, 7)) { // depthwise
        params[CASE_PARAM_GROUPS] = some_size(draw, 100);
        params[CASE_PARAM_FEATURES] = seldom(draw, 4, 7);
        params[CASE_PARAM_OUTPUT_FEATURES] = seldom(draw, 4, 3);
    }
}

static void draw_plane(const CaseDraw *draw)
{
    int64_t large = one_in(draw, 4) ? 230 : 64;
    int64_t most = drawn_kind(draw)->matrix_sized ? 4 : one_in(draw, 5) ? large : 20;
    draw->params[CASE_PARAM_PLANE] = some_size(draw, most);
    draw->params[CASE_PARAM_PLANE + 1] = some_size(draw, most);
    if (one_in(draw, drawn_kind(draw)->matrix_sized ? 2 : 12))
        draw->params[CASE_PARAM_PLANE] = draw->params[CASE_PARAM_PLANE + 1] = 0;
}

static void draw_pad(const CaseDraw *draw)
{
    int64_t style = up_to(draw, 3);
    for (int side = 0; side < 4; side++) {
        int64_t reach = draw->params[CASE_PARAM_WINDOW + side % 2] *
                        (1 + draw->params[CASE_PARAM_DILATION + side % 2]);
        // Now and then, the pad is as wide as the filter.
        int64_t uneven = up_to(draw, reach + one_in(draw, 4));
        draw->params[CASE_PARAM_PAD + side] = style == 0 ? 0 : style == 1 ? uneven : reach / 2;
    }
}

static void draw_window(const CaseDraw *draw)
{
    static const int64_t usual[] = {1, 1, 2, 3, 3, 3, 3, 4, 5, 7};
    int64_t size = one_in(draw, 12) ? 1 + up_to(draw, 15) : usual[up_to(draw, COUNT_OF(usual) - 1)];
    set_pair(draw, CASE_PARAM_WINDOW, size - 1, up_to(draw, 6));
    draw_pad(draw);
}

static void draw_steps(const CaseDraw *draw)
{
    set_pair(draw, CASE_PARAM_STRIDE, one_in(draw, 4) ? 1 : seldom(draw, 8, 3), seldom(draw, 2, 2));
    set_pair(draw, CASE_PARAM_DILATION, seldom(draw, 6, 2), seldom(draw, 4, 2));
    draw->params[CASE_PARAM_CEIL] = one_in(draw, 3);
}

static void draw_transposition(const CaseDraw *draw)
{
    draw->params[CASE_PARAM_TRANSPOSED] = one_in(draw, 6);
    set_pair(draw, CASE_PARAM_EXTRA, seldom(draw, 3, 2), seldom(draw, 2, 2));
}

static void draw_second_input(const CaseDraw *draw)
{
    set_pair(draw, CASE_PARAM_STRIDE2, seldom(draw, 5, 2), seldom(draw, 3, 2));
    int64_t axes = seldom(draw, 3, BIT(2 * AXIS_COUNT) - 1);
    draw->params[CASE_PARAM_BROADCAST] = one_in(draw, 2) ? axes : axes & (BIT(AXIS_COUNT) - 1);
}

static void draw_arrangement(const CaseDraw *draw)
{
    draw->params[CASE_PARAM_AXES] = seldom(draw, 2, BIT(AXIS_COUNT) - 1);
    draw->params[CASE_PARAM_SHUFFLE] = one_in(draw, 4) ? 0 : up_to(draw, 1000);
    draw->params[CASE_PARAM_COUNTED] = up_to(draw, one_in(draw, 2) ? 1 : 6);
}

static void draw_padding(const CaseDraw *draw, CaseParam first)
{
    bool padded = one_in(draw, 4), in_plane_only = one_in(draw, 2);
    for (int side = 0; side < 2 * AXIS_COUNT; side++) {
        Axis axis = (Axis)(side / 2);
        int64_t amount = axis == AXIS_F ? 1 + some_size(draw, 32) : 1 + up_to(draw, 2);
        bool wanted = padded && (axis >= AXIS_Y || !in_plane_only) && one_in(draw, 2);
        draw->params[first + side] = wanted ? amount : 0;
    }
}

static void draw_input_padding(const CaseDraw *draw)
{
    draw_padding(draw, CASE_PARAM_INPUT_PADDING);
    draw->params[CASE_PARAM_PADDED_FOR_FILTER] = one_in(draw, 3);
}

static void draw_output_padding(const CaseDraw *draw)
{
    draw_padding(draw, CASE_PARAM_OUTPUT_PADDING);
}

static void draw_further_padding(const CaseDraw *draw)
{
    draw_padding(draw, CASE_PARAM_FURTHER_PADDING);
}

static void (*const draws[])(const CaseDraw *draw) = {
    draw_kind,          draw_types,          draw_layouts,         draw_epilogue,
    draw_activation,    draw_batch,          draw_features,        draw_output_features,
    draw_groups,        draw_plane,          draw_steps,           draw_pad,
    draw_window,        draw_transposition,  draw_second_input,    draw_arrangement,
    draw_input_padding, draw_output_padding, draw_further_padding,
};

CaseParams case_params_draw(const Kernel *kernel, Random *random)
{
    CaseParams case_params = {0};
    for (size_t i = 0; i < COUNT_OF(draws); i++)
        draws[i](&(CaseDraw){case_params.params, kernel, random});
    return case_params;
}

void case_params_redraw_some(CaseParams *case_params, const Kernel *kernel, Random *random)
{
    draws[random_next(random) % COUNT_OF(draws)](&(CaseDraw){case_params->params, kernel, random});
}
