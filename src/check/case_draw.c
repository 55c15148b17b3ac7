// The distributions of a case params's params. Each aspect draws params that belong together.
#include "check/case_params.h"

#include "base/number.h"

typedef struct {
    int64_t *params;
    const Kernel *kernel;
    Random *random;
} Generator;

static int64_t up_to(const Generator *generator, int64_t most)
{
    return random_between(generator->random, 0, most);
}

static bool one_in(const Generator *generator, int64_t count)
{
    return up_to(generator, count - 1) == 0;
}

// Mostly 0, and else from 1 to `most`.
static int64_t seldom(const Generator *generator, int64_t one_time_in, int64_t most)
{
    return one_in(generator, one_time_in) ? 1 + up_to(generator, most - 1) : 0;
}

// The position of one of the set's bits below `limit`, or 0 when it has none.
static int64_t member_of(const Generator *generator, uint32_t set, int limit)
{
    set &= BIT(limit) - 1;
    if (!set)
        return 0;
    for (int64_t skipped = up_to(generator, __builtin_popcount(set) - 1); skipped > 0; skipped--)
        set &= set - 1;
    return __builtin_ctz(set);
}

// A size of up to about `most`, less one.
static int64_t size_case_param(const Generator *generator, int64_t most)
{
    int64_t block = one_in(generator, 2) ? 16 : 4 << up_to(generator, 4);
    int64_t multiple = block * (1 + up_to(generator, max_i64(most / block - 1, 0)));
    int64_t style = block > most ? up_to(generator, 1) : up_to(generator, 4);
    if (style <= 1)
        return up_to(generator, style ? most - 1 : min_i64(most - 1, 8));
    return style == 2 ? multiple - 2 * up_to(generator, 1) : multiple - 1;
}

// Mostly the same in y and x.
static void set_pair(const Generator *generator, CaseParam case_param, int64_t y, int64_t other_x)
{
    generator->params[case_param] = y;
    generator->params[case_param + 1] = one_in(generator, 4) ? other_x : y;
}

static void draw_kind(const Generator *generator)
{
    generator->params[CASE_PARAM_KIND] = member_of(generator, generator->kernel->kinds, KIND_COUNT);
    generator->params[CASE_PARAM_MODE] = up_to(generator, 5);
    generator->params[CASE_PARAM_IN_PLACE] = one_in(generator, 3);
}

static void draw_types(const Generator *generator)
{
    const uint32_t *sets = generator->kernel->key.sets;
    generator->params[CASE_PARAM_TYPE] = member_of(generator, sets[KEY_INPUT_TYPES], TYPE_COUNT);
    // Floats are what networks mostly use.
    if (type_is_integer((DataType)generator->params[CASE_PARAM_TYPE]))
        generator->params[CASE_PARAM_TYPE] =
            member_of(generator, sets[KEY_INPUT_TYPES], TYPE_COUNT);
    generator->params[CASE_PARAM_OUTPUT_TYPE] =
        one_in(generator, 4) ? 1 + member_of(generator, sets[KEY_OUTPUT_TYPES], TYPE_COUNT) : 0;
}

static void draw_layouts(const Generator *generator)
{
    const uint32_t *sets = generator->kernel->key.sets;
    bool often = generator->params[CASE_PARAM_KIND] == KIND_REORDER;
    generator->params[CASE_PARAM_LAYOUT] =
        member_of(generator, sets[KEY_INPUT_LAYOUTS], LAYOUT_ANY);
    generator->params[CASE_PARAM_OUTPUT_LAYOUT] =
        one_in(generator, 3) != often
            ? 1 + member_of(generator, sets[KEY_OUTPUT_LAYOUTS], LAYOUT_ANY)
            : 0;
    generator->params[CASE_PARAM_FURTHER_LAYOUT] =
        one_in(generator, 4) ? 1 + member_of(generator, sets[KEY_INPUT_LAYOUTS], LAYOUT_ANY) : 0;
}

static void draw_epilogue(const Generator *generator)
{
    generator->params[CASE_PARAM_BIAS] = seldom(generator, 2, 2);
    generator->params[CASE_PARAM_SCALED] = one_in(generator, 4);
}

// An activation can hide a wrong sum, so many layers have none.
static void draw_activation(const Generator *generator)
{
    bool wanted = one_in(generator, 2) || generator->params[CASE_PARAM_KIND] == KIND_ACTIVATION;
    generator->params[CASE_PARAM_ACTIVATION] = !wanted ? ACT_NONE
                                               : one_in(generator, 4)
                                                   ? ACT_RELU
                                                   : up_to(generator, ACT_COUNT - 1);
}

static void draw_batch(const Generator *generator)
{
    bool large = one_in(generator, generator->params[CASE_PARAM_KIND] == KIND_FC ? 2 : 8);
    generator->params[CASE_PARAM_BATCH] =
        large ? size_case_param(generator, 72) : seldom(generator, 2, 3);
}

static int64_t most_features(const Generator *generator)
{
    bool fc = generator->params[CASE_PARAM_KIND] == KIND_FC;
    if (one_in(generator, fc ? 4 : 16))
        return fc ? 9000 : 2100;
    return fc ? 700 : one_in(generator, 4) ? 320 : 72;
}

static void draw_features(const Generator *generator)
{
    generator->params[CASE_PARAM_FEATURES] = size_case_param(generator, most_features(generator));
}

static void draw_output_features(const Generator *generator)
{
    generator->params[CASE_PARAM_OUTPUT_FEATURES] =
        size_case_param(generator, most_features(generator));
}

static void draw_groups(const Generator *generator)
{
    int64_t *params = generator->params;
    params[CASE_PARAM_GROUPS] = seldom(generator, 6, 4);
    params[CASE_PARAM_SPLIT] = seldom(generator, 8, 2);
    draw_features(generator);
    draw_output_features(generator);
    bool convolution =
        params[CASE_PARAM_KIND] == KIND_CONV || params[CASE_PARAM_KIND] == KIND_CONV_ELTWISE;
    if (convolution && one_in(generator, 7)) { // depthwise
        params[CASE_PARAM_GROUPS] = size_case_param(generator, 100);
        params[CASE_PARAM_FEATURES] = seldom(generator, 4, 7);
        params[CASE_PARAM_OUTPUT_FEATURES] = seldom(generator, 4, 3);
    }
}

static void draw_plane(const Generator *generator)
{
    int64_t large = one_in(generator, 4) ? 230 : 64;
    int64_t most = generator->params[CASE_PARAM_KIND] == KIND_FC ? 4
                   : one_in(generator, 5)                        ? large
                                                                 : 20;
    generator->params[CASE_PARAM_PLANE] = size_case_param(generator, most);
    generator->params[CASE_PARAM_PLANE + 1] = size_case_param(generator, most);
    if (one_in(generator, generator->params[CASE_PARAM_KIND] == KIND_FC ? 2 : 12))
        generator->params[CASE_PARAM_PLANE] = generator->params[CASE_PARAM_PLANE + 1] = 0;
}

static void draw_pad(const Generator *generator)
{
    int64_t style = up_to(generator, 3);
    for (int side = 0; side < 4; side++) {
        int64_t reach = generator->params[CASE_PARAM_WINDOW + side % 2] *
                        (1 + generator->params[CASE_PARAM_DILATION + side % 2]);
        // Now and then, the pad is as wide as the filter.
        int64_t uneven = up_to(generator, reach + one_in(generator, 4));
        generator->params[CASE_PARAM_PAD + side] = style == 0 ? 0 : style == 1 ? uneven : reach / 2;
    }
}

static void draw_window(const Generator *generator)
{
    static const int64_t usual[] = {1, 1, 2, 3, 3, 3, 3, 4, 5, 7};
    int64_t size = one_in(generator, 12) ? 1 + up_to(generator, 15)
                                         : usual[up_to(generator, COUNT_OF(usual) - 1)];
    set_pair(generator, CASE_PARAM_WINDOW, size - 1, up_to(generator, 6));
    draw_pad(generator);
}

static void draw_steps(const Generator *generator)
{
    set_pair(generator, CASE_PARAM_STRIDE, one_in(generator, 4) ? 1 : seldom(generator, 8, 3),
             seldom(generator, 2, 2));
    set_pair(generator, CASE_PARAM_DILATION, seldom(generator, 6, 2), seldom(generator, 4, 2));
    generator->params[CASE_PARAM_CEIL] = one_in(generator, 3);
}

static void draw_transposition(const Generator *generator)
{
    generator->params[CASE_PARAM_TRANSPOSED] = one_in(generator, 6);
    set_pair(generator, CASE_PARAM_EXTRA, seldom(generator, 3, 2), seldom(generator, 2, 2));
}

static void draw_second_input(const Generator *generator)
{
    set_pair(generator, CASE_PARAM_STRIDE2, seldom(generator, 5, 2), seldom(generator, 3, 2));
    int64_t axes = seldom(generator, 3, BIT(2 * AXIS_COUNT) - 1);
    generator->params[CASE_PARAM_BROADCAST] =
        one_in(generator, 2) ? axes : axes & (BIT(AXIS_COUNT) - 1);
}

static void draw_arrangement(const Generator *generator)
{
    generator->params[CASE_PARAM_AXES] = seldom(generator, 2, BIT(AXIS_COUNT) - 1);
    generator->params[CASE_PARAM_SHUFFLE] = one_in(generator, 4) ? 0 : up_to(generator, 1000);
    generator->params[CASE_PARAM_COUNTED] = up_to(generator, one_in(generator, 2) ? 1 : 6);
}

static void draw_padding(const Generator *generator, CaseParam first)
{
    bool padded = one_in(generator, 4), in_plane_only = one_in(generator, 2);
    for (int side = 0; side < 2 * AXIS_COUNT; side++) {
        Axis axis = (Axis)(side / 2);
        int64_t amount =
            axis == AXIS_F ? 1 + size_case_param(generator, 32) : 1 + up_to(generator, 2);
        bool wanted = padded && (axis >= AXIS_Y || !in_plane_only) && one_in(generator, 2);
        generator->params[first + side] = wanted ? amount : 0;
    }
}

static void draw_input_padding(const Generator *generator)
{
    draw_padding(generator, CASE_PARAM_INPUT_PADDING);
    generator->params[CASE_PARAM_PADDED_FOR_FILTER] = one_in(generator, 3);
}

static void draw_output_padding(const Generator *generator)
{
    draw_padding(generator, CASE_PARAM_OUTPUT_PADDING);
}

static void draw_further_padding(const Generator *generator)
{
    draw_padding(generator, CASE_PARAM_FURTHER_PADDING);
}

static void (*const aspects[])(const Generator *generator) = {
    draw_kind,          draw_types,          draw_layouts,         draw_epilogue,
    draw_activation,    draw_batch,          draw_features,        draw_output_features,
    draw_groups,        draw_plane,          draw_steps,           draw_pad,
    draw_window,        draw_transposition,  draw_second_input,    draw_arrangement,
    draw_input_padding, draw_output_padding, draw_further_padding,
};

CaseParams case_params_draw(const Kernel *kernel, Random *random)
{
    CaseParams case_params = {0};
    for (size_t i = 0; i < COUNT_OF(aspects); i++)
        aspects[i](&(Generator){case_params.params, kernel, random});
    return case_params;
}

void case_params_redraw_some(CaseParams *case_params, const Kernel *kernel, Random *random)
{
    aspects[random_next(random) % COUNT_OF(aspects)](
        &(Generator){case_params->params, kernel, random});
}
