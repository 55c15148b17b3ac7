// The distributions of a recipe's genes. Each aspect draws genes that belong together.
#include "check/case_params.h"

#include "base/number.h"

typedef struct {
    int64_t *genes;
    const Kernel *kernel;
    Random *random;
} Dice;

static int64_t up_to(const Dice *dice, int64_t most)
{
    return random_between(dice->random, 0, most);
}

static bool one_in(const Dice *dice, int64_t count)
{
    return up_to(dice, count - 1) == 0;
}

// Mostly 0, and else from 1 to `most`.
static int64_t seldom(const Dice *dice, int64_t one_time_in, int64_t most)
{
    return one_in(dice, one_time_in) ? 1 + up_to(dice, most - 1) : 0;
}

// The position of one of the set's bits below `limit`, or 0 when it has none.
static int64_t member_of(const Dice *dice, uint32_t set, int limit)
{
    set &= BIT(limit) - 1;
    if (!set)
        return 0;
    for (int64_t skipped = up_to(dice, __builtin_popcount(set) - 1); skipped > 0; skipped--)
        set &= set - 1;
    return __builtin_ctz(set);
}

// A size of up to about `most`, less one.
static int64_t size_gene(const Dice *dice, int64_t most)
{
    int64_t block = one_in(dice, 2) ? 16 : 4 << up_to(dice, 4);
    int64_t multiple = block * (1 + up_to(dice, max_i64(most / block - 1, 0)));
    int64_t style = block > most ? up_to(dice, 1) : up_to(dice, 4);
    if (style <= 1)
        return up_to(dice, style ? most - 1 : min_i64(most - 1, 8));
    return style == 2 ? multiple - 2 * up_to(dice, 1) : multiple - 1;
}

// Mostly the same in y and x.
static void set_pair(const Dice *dice, Gene gene, int64_t y, int64_t other_x)
{
    dice->genes[gene] = y;
    dice->genes[gene + 1] = one_in(dice, 4) ? other_x : y;
}

static void draw_kind(const Dice *dice)
{
    dice->genes[GENE_KIND] = member_of(dice, dice->kernel->kinds, KIND_COUNT);
    dice->genes[GENE_MODE] = up_to(dice, 5);
    dice->genes[GENE_IN_PLACE] = one_in(dice, 3);
}

static void draw_types(const Dice *dice)
{
    const uint32_t *sets = dice->kernel->key.sets;
    dice->genes[GENE_TYPE] = member_of(dice, sets[KEY_INPUT_TYPES], TYPE_COUNT);
    // Floats are what networks mostly use.
    if (type_is_integer((DataType)dice->genes[GENE_TYPE]))
        dice->genes[GENE_TYPE] = member_of(dice, sets[KEY_INPUT_TYPES], TYPE_COUNT);
    dice->genes[GENE_OUTPUT_TYPE] =
        one_in(dice, 4) ? 1 + member_of(dice, sets[KEY_OUTPUT_TYPES], TYPE_COUNT) : 0;
}

static void draw_layouts(const Dice *dice)
{
    const uint32_t *sets = dice->kernel->key.sets;
    bool often = dice->genes[GENE_KIND] == KIND_REORDER;
    dice->genes[GENE_LAYOUT] = member_of(dice, sets[KEY_INPUT_LAYOUTS], LAYOUT_ANY);
    dice->genes[GENE_OUTPUT_LAYOUT] =
        one_in(dice, 3) != often ? 1 + member_of(dice, sets[KEY_OUTPUT_LAYOUTS], LAYOUT_ANY) : 0;
    dice->genes[GENE_FURTHER_LAYOUT] =
        one_in(dice, 4) ? 1 + member_of(dice, sets[KEY_INPUT_LAYOUTS], LAYOUT_ANY) : 0;
}

static void draw_epilogue(const Dice *dice)
{
    dice->genes[GENE_BIAS] = seldom(dice, 2, 2);
    dice->genes[GENE_SCALED] = one_in(dice, 4);
}

// An activation can hide a wrong sum, so many layers have none.
static void draw_activation(const Dice *dice)
{
    bool wanted = one_in(dice, 2) || dice->genes[GENE_KIND] == KIND_ACTIVATION;
    dice->genes[GENE_ACTIVATION] = !wanted           ? ACT_NONE
                                   : one_in(dice, 4) ? ACT_RELU
                                                     : up_to(dice, ACT_COUNT - 1);
}

static void draw_batch(const Dice *dice)
{
    bool large = one_in(dice, dice->genes[GENE_KIND] == KIND_FC ? 2 : 8);
    dice->genes[GENE_BATCH] = large ? size_gene(dice, 72) : seldom(dice, 2, 3);
}

static int64_t most_features(const Dice *dice)
{
    bool fc = dice->genes[GENE_KIND] == KIND_FC;
    if (one_in(dice, fc ? 4 : 16))
        return fc ? 9000 : 2100;
    return fc ? 700 : one_in(dice, 4) ? 320 : 72;
}

static void draw_features(const Dice *dice)
{
    dice->genes[GENE_FEATURES] = size_gene(dice, most_features(dice));
}

static void draw_output_features(const Dice *dice)
{
    dice->genes[GENE_OUTPUT_FEATURES] = size_gene(dice, most_features(dice));
}

static void draw_groups(const Dice *dice)
{
    int64_t *genes = dice->genes;
    genes[GENE_GROUPS] = seldom(dice, 6, 4);
    genes[GENE_SPLIT] = seldom(dice, 8, 2);
    draw_features(dice);
    draw_output_features(dice);
    bool convolution = genes[GENE_KIND] == KIND_CONV || genes[GENE_KIND] == KIND_CONV_ELTWISE;
    if (convolution && one_in(dice, 7)) { // depthwise
        genes[GENE_GROUPS] = size_gene(dice, 100);
        genes[GENE_FEATURES] = seldom(dice, 4, 7);
        genes[GENE_OUTPUT_FEATURES] = seldom(dice, 4, 3);
    }
}

static void draw_plane(const Dice *dice)
{
    int64_t large = one_in(dice, 4) ? 230 : 64;
    int64_t most = dice->genes[GENE_KIND] == KIND_FC ? 4 : one_in(dice, 5) ? large : 20;
    dice->genes[GENE_PLANE] = size_gene(dice, most);
    dice->genes[GENE_PLANE + 1] = size_gene(dice, most);
    if (one_in(dice, dice->genes[GENE_KIND] == KIND_FC ? 2 : 12))
        dice->genes[GENE_PLANE] = dice->genes[GENE_PLANE + 1] = 0;
}

static void draw_pad(const Dice *dice)
{
    int64_t style = up_to(dice, 3);
    for (int side = 0; side < 4; side++) {
        int64_t reach =
            dice->genes[GENE_WINDOW + side % 2] * (1 + dice->genes[GENE_DILATION + side % 2]);
        // Now and then, the pad is as wide as the filter.
        int64_t uneven = up_to(dice, reach + one_in(dice, 4));
        dice->genes[GENE_PAD + side] = style == 0 ? 0 : style == 1 ? uneven : reach / 2;
    }
}

static void draw_window(const Dice *dice)
{
    static const int64_t usual[] = {1, 1, 2, 3, 3, 3, 3, 4, 5, 7};
    int64_t size = one_in(dice, 12) ? 1 + up_to(dice, 15) : usual[up_to(dice, COUNT_OF(usual) - 1)];
    set_pair(dice, GENE_WINDOW, size - 1, up_to(dice, 6));
    draw_pad(dice);
}

static void draw_steps(const Dice *dice)
{
    set_pair(dice, GENE_STRIDE, one_in(dice, 4) ? 1 : seldom(dice, 8, 3), seldom(dice, 2, 2));
    set_pair(dice, GENE_DILATION, seldom(dice, 6, 2), seldom(dice, 4, 2));
    dice->genes[GENE_CEIL] = one_in(dice, 3);
}

static void draw_transposition(const Dice *dice)
{
    dice->genes[GENE_TRANSPOSED] = one_in(dice, 6);
    set_pair(dice, GENE_EXTRA, seldom(dice, 3, 2), seldom(dice, 2, 2));
}

static void draw_second_input(const Dice *dice)
{
    set_pair(dice, GENE_STRIDE2, seldom(dice, 5, 2), seldom(dice, 3, 2));
    int64_t axes = seldom(dice, 3, BIT(2 * AXIS_COUNT) - 1);
    dice->genes[GENE_BROADCAST] = one_in(dice, 2) ? axes : axes & (BIT(AXIS_COUNT) - 1);
}

static void draw_arrangement(const Dice *dice)
{
    dice->genes[GENE_AXES] = seldom(dice, 2, BIT(AXIS_COUNT) - 1);
    dice->genes[GENE_SHUFFLE] = one_in(dice, 4) ? 0 : up_to(dice, 1000);
    dice->genes[GENE_COUNTED] = up_to(dice, one_in(dice, 2) ? 1 : 6);
}

static void draw_padding(const Dice *dice, Gene first)
{
    bool padded = one_in(dice, 4), in_plane_only = one_in(dice, 2);
    for (int side = 0; side < 2 * AXIS_COUNT; side++) {
        Axis axis = (Axis)(side / 2);
        int64_t amount = axis == AXIS_F ? 1 + size_gene(dice, 32) : 1 + up_to(dice, 2);
        bool wanted = padded && (axis >= AXIS_Y || !in_plane_only) && one_in(dice, 2);
        dice->genes[first + side] = wanted ? amount : 0;
    }
}

static void draw_input_padding(const Dice *dice)
{
    draw_padding(dice, GENE_INPUT_PADDING);
    dice->genes[GENE_PADDED_FOR_FILTER] = one_in(dice, 3);
}

static void draw_output_padding(const Dice *dice)
{
    draw_padding(dice, GENE_OUTPUT_PADDING);
}

static void draw_further_padding(const Dice *dice)
{
    draw_padding(dice, GENE_FURTHER_PADDING);
}

static void (*const aspects[])(const Dice *dice) = {
    draw_kind,          draw_types,          draw_layouts,         draw_epilogue,
    draw_activation,    draw_batch,          draw_features,        draw_output_features,
    draw_groups,        draw_plane,          draw_steps,           draw_pad,
    draw_window,        draw_transposition,  draw_second_input,    draw_arrangement,
    draw_input_padding, draw_output_padding, draw_further_padding,
};

Recipe recipe_draw(const Kernel *kernel, Random *random)
{
    Recipe recipe = {0};
    for (size_t i = 0; i < COUNT_OF(aspects); i++)
        aspects[i](&(Dice){recipe.genes, kernel, random});
    return recipe;
}

void recipe_redraw_some(Recipe *recipe, const Kernel *kernel, Random *random)
{
    aspects[random_next(random) % COUNT_OF(aspects)](&(Dice){recipe->genes, kernel, random});
}
