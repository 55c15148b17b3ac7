// What networks are like in general, before any layer has been seen. Weights count as layers seen.
#include "cache/decode/value_model.h"

#include "cache/format/key_variants.h"

#define EXPECT(model, trait, member, prior, ...)         \
    do {                                                 \
        TraitValue value = {0};                          \
        value.member = (__VA_ARGS__);                    \
        value_model_expect(model, trait, &value, prior); \
    } while (0)

// Round numbers are likelier: twice for each factor of two, up to 64.
static double roundness(int64_t number)
{
    int64_t power = number & -number;
    return (double)(power < 64 ? power : 64);
}

static void expect_features(ValueModel *model)
{
    int64_t most = model->kind == KIND_FC ? 32768 : 4608;
    for (int64_t count = 1; count <= most; count += count < 2048 ? 1 : 8) {
        double prior =
            count <= 4 ? 2 : roundness(count) * (count % 8 ? 2 : 4) / (double)(count + 128);
        if (count % 1000 < 2 && model->kind == KIND_FC)
            prior += 0.5;
        EXPECT(model, TRAIT_IN_FEATURES, features, prior, (FeatureRange){count});
        EXPECT(model, TRAIT_OUT_FEATURES, features, prior, (FeatureRange){count});
    }
}

static void expect_forms(ValueModel *model)
{
    static const struct {
        LayerKind kind;
        Layout layout, out_layout;
        double prior;
    } forms[] = {
        {KIND_CONV, LAYOUT_BFYX, LAYOUT_BFYX, 20},
        {KIND_CONV, LAYOUT_FSV16, LAYOUT_FSV16, 8},
        {KIND_CONV, LAYOUT_BYXF, LAYOUT_BYXF, 4},
        {KIND_CONV, LAYOUT_YXFB, LAYOUT_YXFB, 4},
        {KIND_CONV, LAYOUT_BFYX, LAYOUT_FSV16, 1},
        {KIND_CONV, LAYOUT_FSV16, LAYOUT_BFYX, 0.2},
        {KIND_CONV, LAYOUT_FS_B_YX_FSV32, LAYOUT_FS_B_YX_FSV32, 1},
        {KIND_CONV, LAYOUT_BFYX, LAYOUT_FS_B_YX_FSV32, 0.2},
        {KIND_FC, LAYOUT_FS_B_YX_FSV32, LAYOUT_BF, 0.5},
        {KIND_FC, LAYOUT_BFYX, LAYOUT_BF, 8},
        {KIND_FC, LAYOUT_BFYX, LAYOUT_FB, 8},
        {KIND_FC, LAYOUT_YXFB, LAYOUT_FB, 4},
        {KIND_FC, LAYOUT_BF, LAYOUT_BF, 2},
        {KIND_FC, LAYOUT_FB, LAYOUT_FB, 1},
        {KIND_FC, LAYOUT_BYXF, LAYOUT_BF, 1},
        {KIND_FC, LAYOUT_BYXF, LAYOUT_FB, 1},
        {KIND_FC, LAYOUT_YXFB, LAYOUT_BF, 1},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        for (DataType type = TYPE_F32; type <= TYPE_F16 && forms[i].kind == model->kind; type++)
            EXPECT(model, TRAIT_FORM, form, forms[i].prior,
                   (TensorForm){type, type, forms[i].layout, forms[i].out_layout});
}

static void expect_epilogues(ValueModel *model)
{
    Layer layer;
    for (size_t form = 0; form < EPILOGUE_ACTIVATIONS; form++) {
        key_variant_set_epilogue(&layer, form);
        EXPECT(model, TRAIT_ACTIVATION, activation, 40.0 / (double)(1 + form * form),
               layer.activation);
    }
    static const float slopes[] = {0.01f, 0.05f, 0.2f, 0.25f, 0.3f};
    for (size_t i = 0; i < COUNT_OF(slopes); i++)
        EXPECT(model, TRAIT_ACTIVATION, activation, 0.5, (Activation){ACT_LEAKY, slopes[i]});
    EXPECT(model, TRAIT_BIAS, bias, 20, BIAS_EACH_FEATURE);
    if (model->kind == KIND_CONV)
        EXPECT(model, TRAIT_BIAS, bias, 5, BIAS_ABSENT);
}

static void expect_sizes(ValueModel *model)
{
    bool is_conv = model->kind == KIND_CONV;
    EXPECT(model, TRAIT_SIZE, size, is_conv ? 2 : 20, (Pair){1, 1});
    for (int64_t side = 2; side <= (is_conv ? 1280 : 16); side++)
        EXPECT(model, TRAIT_SIZE, size, (4 + roundness(side) / 4) / (double)(side + 16),
               (Pair){side, side});
    // Networks shrink their input to a few dozen rows; the sizes above follow from those.
    for (int64_t y = 1; is_conv && y <= 96; y++)
        for (int64_t x = 1; x <= 128; x++)
            EXPECT(model, TRAIT_SIZE, size, (x > y ? 6.0 : 2.0) / (double)((y + 16) * (x + 16)),
                   (Pair){y, x});
    // OpenVINO flattens some inputs along x.
    for (int64_t x = 64; !is_conv && x <= 8192; x += 64)
        EXPECT(model, TRAIT_SIZE, size, 0.01, (Pair){1, x});
    // A camera's picture, and what is left after each halving.
    static const int64_t sides[] = {224, 227, 299, 300, 416, 600};
    for (size_t i = 0; is_conv && i < COUNT_OF(sides); i++)
        for (int64_t side = sides[i]; side > 4; side = (side + 1) / 2)
            EXPECT(model, TRAIT_SIZE, size, 2, (Pair){side, side});
}

// One axis of a window.
typedef struct {
    int64_t size, stride, dilation, before, after;
} Reach;

static void expect_window(ValueModel *model, Reach y, Reach x, double prior)
{
    TraitValue value = {0};
    Window *window = &value.filter.window;
    *window = (Window){{y.size, x.size},
                       {y.stride, x.stride},
                       {y.dilation, x.dilation},
                       {y.before, x.before},
                       {y.after, x.after}};
    value_model_expect(model, TRAIT_WINDOW, &value, prior);
    value.filter.margin = (BufferPadding){window->pad_before, window->pad_after};
    value_model_expect(model, TRAIT_WINDOW, &value, prior);
    // A buffer that several layers read has the padding that the widest needs.
    for (int64_t wider = y.before + 1; wider <= y.before + 3; wider++) {
        value.filter.margin = (BufferPadding){{wider, wider}, {wider, wider}};
        value_model_expect(model, TRAIT_WINDOW, &value, prior / 16 / (double)(wider * wider));
    }
}

// No padding, and the ways in which frameworks pad to keep the size.
static void expect_square_windows(ValueModel *model, int64_t size, int64_t stride, int64_t dilation,
                                  double prior)
{
    int64_t half = (size - 1) * dilation / 2;
    Reach bare = {size, stride, dilation};
    expect_window(model, bare, bare, prior / 4);
    Reach padded[] = {{size, stride, dilation, half, half},
                      {size, stride, dilation, half, half - 1},
                      {size, stride, dilation, half - 1, half},
                      {size, stride, dilation, half + 1, half + 1},
                      {size, stride, dilation, half, half + 1}};
    size_t usual = stride > 1 && half ? 3 : 1;
    for (size_t y = 0; y < usual; y++)
        for (size_t x = 0; x < usual; x++)
            expect_window(model, padded[y], padded[x], x == y ? prior : prior / 8);
    for (size_t i = 3; i < COUNT_OF(padded) && dilation == 1; i++)
        expect_window(model, padded[i], padded[i], prior / 32);
}

static void expect_windows(ValueModel *model)
{
    for (int64_t size = 1; size <= 11; size++) {
        double prior = size <= 3 && size % 2 ? 16 : (size % 2 ? 40.0 : 2.0) / (double)(size * size);
        for (int64_t stride = 1; stride <= 4; stride++)
            expect_square_windows(model, size, stride, 1,
                                  prior / (stride <= 2 ? (double)(stride * stride) : 50));
        Reach line = {size, 1, 1, (size - 1) / 2, size / 2}, point = {1, 1, 1};
        expect_window(model, line, point, size % 2 ? 0.3 : 0.02);
        expect_window(model, point, line, size % 2 ? 0.3 : 0.02);
    }
    for (int64_t dilation = 2; dilation <= 36; dilation += dilation < 6 ? 1 : 2) {
        double prior = 1.0 / (double)dilation;
        expect_square_windows(model, 3, 1, dilation, prior);
        Reach line = {3, 1, dilation, dilation, dilation}, point = {1, 1, 1};
        expect_window(model, line, point, prior / 16);
        expect_window(model, point, line, prior / 16);
    }
}

// An output's buffer has the padding that the next layer's window needs.
static void expect_out_margins(ValueModel *model)
{
    const TraitValueModel *windows = &model->traits[TRAIT_WINDOW];
    for (size_t i = 0; i < windows->values.count; i++)
        EXPECT(model, TRAIT_OUT_MARGIN, margin, windows->values.items[i].prior / 2,
               windows->values.items[i].value.filter.margin);
}

void value_model_add_priors(ValueModel *model)
{
    expect_sizes(model);
    expect_features(model);
    expect_forms(model);
    expect_epilogues(model);
    for (int64_t batch = 1; batch <= 512; batch++)
        if (batch <= 16 || batch % 10 == 0 || batch % 16 == 0)
            EXPECT(model, TRAIT_BATCH, batch,
                   batch == 1                  ? 40
                   : batch == (batch & -batch) ? 2
                   : batch % 100               ? 0.03
                                               : 0.5,
                   batch);
    if (model->kind == KIND_CONV)
        expect_windows(model);
    else
        value_model_expect(model, TRAIT_WINDOW, &(TraitValue){0}, 1);
    expect_out_margins(model);
}
