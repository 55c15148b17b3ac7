#include "support.h"

#include "layer/identity.h"
#include "layer/spec.h"
#include "layer/variants.h"

static const char *const canonical[] = {
    "conv in=1x64x56x56 out=64 k=3 pad=1 act=relu type=f16 layout=byxf",
    "conv in=2x8x9x7 out=4 k=3x1 stride=2x1 dilation=1x2 pad=0,0,1,1 groups=2 bias=no",
    "conv in=1x8x5x5 out=8 k=3 stride=2 pad=1 transposed=yes extra=1",
    "conv in=1x8x5x5 out=8 k=1 split=2 bias=output scale=yes act=clamp:0:6 type=u8 out_type=f32",
    "conv in=1x8x5x5 out=8 k=1 zero_points=activation_zp,compensation type=i8",
    "conv in=1x3x8x8 out=8 k=3 out_layout=b_fs_yx_fsv16 in_pad=y1:1,x1:2 out_pad=f0:42",
    "fc in=1x2048 out=1000 act=leaky:0.1",
    "fc in=4x16x2x2 out=10 layout=yxfb out_layout=fb",
    "conv_eltwise in=1x8x6x6 out=4 k=1 mode=prod in_place=yes layout=byxf",
    "conv_eltwise in=1x8x6x6 in2=1x4x12x12 out=4 k=1 stride2=2 in2_layout=byxf in2_pad=x1:0",
    "pool in=1x8x7x7 k=3 stride=2 pad=1 ceil=yes mode=avg_padded",
    "softmax in=2x10",
    "softmax in=2x10x3x3 axis=fyx",
    "lrn in=1x8x4x4 mode=within size=3 alpha=0.002 beta=0.5 offset=2",
    "activation in=1x8x4x4 act=hard_sigmoid:0.2:0.5",
    "eltwise in=1x8x4x4",
    "eltwise in=1x8x8x8 in2=1x8x1x1 stride=2 mode=div",
    "concat in=1x8x4x4 in2=1x8x4x4 in3=1x8x2x4 axis=y in3_layout=byxf",
    "arg_max_min in=1x8x4x4 mode=min axis=x top_k=2",
    "reorder in=1x8x4x4 out_type=f16 out_layout=byxf",
    "permute in=1x2x3x4 order=byxf",
    "reshape in=1x2x3x4 shape=2x12",
};

START_TEST(a_canonical_spec_prints_back_unchanged)
{
    Layer layer = layer_from(canonical[_i]);
    char *spec = spec_format(&layer);
    ck_assert_str_eq(spec, canonical[_i]);
    free(spec);
}
END_TEST

START_TEST(a_key_names_a_layer_with_that_key)
{
    Layer layer = layer_from(canonical[_i]), named;
    Error error;
    char *key = identity_key(&layer);
    assert_ok(identity_parse_key(identity_kind(&layer), key, &named, &error), error);
    char *again = identity_key(&named);
    ck_assert_str_eq(again, key);
    ck_assert_mem_eq(named.output.size, layer.output.size, sizeof layer.output.size);
    free(key);
    free(again);
}
END_TEST

START_TEST(a_difference_turns_one_layer_into_the_other)
{
    Layer to = layer_from(canonical[_i]);
    for (size_t i = 0; i < COUNT_OF(canonical); i++) {
        Layer from = layer_from(canonical[i]), changed;
        if (from.kind != to.kind)
            continue;
        Error error;
        char *changes = spec_difference(&from, &to);
        assert_ok(spec_change(&from, changes, &changed, &error), error);
        char *spec = spec_format(&changed);
        ck_assert_str_eq(spec, canonical[_i]);
        free(spec);
        free(changes);
    }
}
END_TEST

static const char *const loose[] = {
    "  CONV\tIn = 1\u00D73X8x8  out=4 K=3x3 pad=1, 1, 1, 1 Act=Clamp:0:6 in_pad=X1:2\r",
    "conv in=1 x 3 X 8 \u00D7 8 out=4 k=3 x3 pad=1 ,1 ,1 ,1 act=clamp : 0 : 6 in_pad=y0:0, x1:2",
    "conv\u00A0in_pad=x1:2 act=clamp:0.0:6e0 pad=+1 k=03 out=4 in=1x3x8x8 layout=bfyx stride=1",
};

START_TEST(people_may_type_loosely)
{
    Layer layer = layer_from(loose[_i]);
    char *spec = spec_format(&layer);
    ck_assert_str_eq(spec, "conv in=1x3x8x8 out=4 k=3 pad=1 act=clamp:0:6 in_pad=x1:2");
    free(spec);
}
END_TEST

static const struct {
    const char *spec;
    int64_t shape[AXIS_COUNT];
} outputs[] = {
    {"conv in=1x3x224x224 out=64 k=7 stride=2 pad=3", {1, 64, 112, 112}},
    {"conv in=2x3x10x12 out=5 k=3 dilation=2x3 pad=0,1,2,3", {2, 5, 8, 10}},
    {"conv in=1x4x5x5 out=2 k=3 stride=2 pad=1 transposed=yes extra=1x0", {1, 2, 10, 9}},
    {"pool in=1x4x6x6 k=3 stride=2", {1, 4, 2, 2}},
    {"pool in=1x4x6x6 k=3 stride=2 ceil=yes", {1, 4, 3, 3}},
    {"pool in=1x4x2x2 k=1 stride=2 ceil=yes", {1, 4, 1, 1}},
    {"fc in=3x4x2x2 out=7", {3, 7, 1, 1}},
    {"eltwise in=1x4x7x1 in2=3x1x1x5 stride=2", {3, 4, 4, 5}},
    {"concat in=1x4x2x2 in2=1x3x2x2", {1, 7, 2, 2}},
    {"permute in=1x2x3x4 order=byxf", {1, 3, 4, 2}},
    {"arg_max_min in=2x9 top_k=3", {2, 3, 1, 1}},
};

START_TEST(each_kind_derives_its_output)
{
    Layer layer = layer_from(outputs[_i].spec);
    ck_assert_mem_eq(layer.output.size, outputs[_i].shape, sizeof layer.output.size);
}
END_TEST

static const char *const refused[][2] = {
    {"", "empty"},
    {"covn in=1x3x8x8", "did you mean 'conv'"},
    {"conv in=1x3x8x8 out=4 k=3 strde=2", "did you mean 'stride'"},
    {"conv in=1x3x8x8 out=4 k=3 layout=bfxy", "did you mean 'bfyx'"},
    {"conv in=1x3x8x8 out=4", "needs the field 'k'"},
    {"conv in=1x3x8x8 out=4 k=3 k=5", "twice"},
    {"conv in=1x3x8 out=4 k=3", "in=1x3x8: expected BxFxYxX"},
    {"conv in=1x0x8x8 out=4 k=3", "f of the input: the size is 0"},
    {"conv in=1x3x-8x8 out=4 k=3", "the size is -8"},
    {"conv in=1x3x8x8 out=0 k=3", "out=0"},
    {"conv in=1x3x8x8 out=4 k=3 stride=0", "stride is 0"},
    {"conv in=1x3x8x8 out=4 k=3 pad=-1", "pad is -1"},
    {"conv in=1x3x2x2 out=4 k=3", "the filter spans 3, and the input is 2"},
    {"conv in=1x6x8x8 out=4 k=3 groups=4", "4 groups don't divide the features: 6 in and 4 out"},
    {"conv in=99999x99999x99999x99999 out=4 k=1", "too large"},
    {"conv in=1x3x99999999999999999999x8 out=4 k=1", "outside the range"},
    {"conv in=1x2000000000x1x1 out=2000000000 k=1", "weights are too large"},
    {"conv in=1x3x8x8 out=4 k=3 act=clamp:6:0", "lower bound"},
    {"conv in=1x3x8x8 out=4 k=3 act=leaky", "leaky:M"},
    {"conv in=1x3x8x8 out=4 k=3 layout=bf", "has no y"},
    {"conv in=1x3 out=4 k=1", "4-D"},
    {"fc in=1x3 out=4 in_pad=y1:1", "has no y"},
    {"pool in=1x3x8x8 k=2 mode=sum", "the modes of pool are max, avg, avg_padded"},
    {"pool in=1x3x8x8 k=2 pad=2", "only padding"},
    {"eltwise in=1x3x8x8 in2=1x2x8x8", "broadcast in f: 3 against 2"},
    {"concat in=1x3x8x8 in3=1x3x8x8", "needs the field 'in2'"},
    {"reshape in=1x3x8x8 shape=1x100", "100 elements, but the input has 192"},
    {"permute in=1x3x8x8 order=bffx", "twice"},
    {"arg_max_min in=1x4000 type=f16", "out_type"},
    {"conv_eltwise in=1x3x8x8 out=4 k=1 in_place=yes out_pad=x1:1", "in_place"},
    {"conv_eltwise in=1x3x8x8 in2=1x4x7x8 out=4 k=1", "differs from the output in y: 7 against 8"},
    {"softmax in=1x8 mode=lgo", "the modes of softmax are none, log"},
    {"fc in=1x8 out", "expected FIELD=VALUE, but found 'out'"},
    {"fc in=1x2x3x4x5 out=1", "expected BxFxYxX"},
    {"fc in=1x8 out=1 act=leaky:1e39", "too large for a float"},
    {"fc in=1x8 out=1 act=leaky:0,5", "'0,5' is not a number"},
    {"fc in=1x8 out=1 act=relu:6", "expected relu alone"},
    {"fc in=1x8 out=1 in_pad=f1", "an axis with before:after"},
    {"fc in=1x8 out=1 in_pad=f1:2:3", "an axis with before:after"},
    {"pool in=1x3x8x8 k=1x2x3", "expected N or YxX"},
    {"pool in=1x3x8x8 k=3 pad=1,1", "top,left,bottom,right"},
    {"conv in=1x3x8x8 out=4 k=3 extra=1", "only with transposed=yes"},
    {"arg_max_min in=1x4 top_k=5", "top_k is 5, but the axis has 4 positions"},
    {"\u201Cfc in=1x8 out=1\u201D", "a curly quote"},
    {"fc in=1x8 out=1 act=linear:\u22121:0", "a long dash"},
};

START_TEST(a_bad_spec_names_its_cause)
{
    Layer layer;
    Error error;
    ck_assert(!spec_parse(refused[_i][0], &layer, &error));
    assert_contains(error.message, refused[_i][1]);
}
END_TEST

#define ROW "F32_BF_v8_p0_0_v1_p0_0"
#define IMAGE "F32_BFYX_v8_p0_0_v8_p0_0_v4_p0_0_v1_p0_0"

START_TEST(a_bad_key_names_its_cause)
{
    static const char *const keys[][2] = {
        {ROW, "starts with its input and output"},
        {"F32_BF;" ROW, "not TYPE_LAYOUT followed by sizes"},
        {"F32_BF_v8_p0_0;" ROW, "not 2 dimensions"},
        {"F64_BF_v8_p0_0_v1_p0_0;" ROW, "unknown type 'F64'"},
        {ROW ";" ROW ";" ROW, "FULLY_CONNECTED can't have 3 tensors"},
        {ROW ";F16_BF_v8_p0_0_v1_p0_0;" ROW ";eltwise", "input 2 must be F32"},
        {ROW ";" ROW ";softmax;k=3", "'k' is no parameter of softmax"},
        {IMAGE ";" IMAGE ";1_1_1", "has 8 parts, but this has 3"},
        {IMAGE ";" IMAGE ";1_1;1_1_1;1_1_1;0_0_0;1;1", "'1_1' is not <x>_<y>_<z>"},
        {IMAGE ";" IMAGE ";1_1_3;1_1_1;1_1_1;0_0_0;1;1", "3-D"},
        {IMAGE ";" IMAGE ";1_1_1;1_1_1;1_1_1;0_0_0;0;1", "split and groups"},
        {IMAGE ";" IMAGE ";1_1_1;1_1_1;1_1_1;0_0_0;1;1;zp", "unknown zero point"},
        {IMAGE ";" IMAGE ";1_1_1;1_1_1;1_1_1;0_1_0;1;1", "y is 8, but the rest gives 9"},
    };
    Layer layer;
    Error error;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        ck_assert(!identity_parse_key(NULL, keys[i][0], &layer, &error));
        assert_contains(error.message, keys[i][1]);
    }
    ck_assert(!identity_parse_key("POOLING", ROW ";" ROW, &layer, &error));
    assert_contains(error.message, "one of FULLY_CONNECTED, not of POOLING");
}
END_TEST

START_TEST(a_spec_or_a_key_has_a_limited_length)
{
    Layer layer;
    Error error;
    char *longest = xasprintf("%-*s", MAX_SPEC_BYTES, "fc in=1x8 out=2");
    char *longer = xasprintf("%s ", longest);
    assert_ok(spec_parse(longest, &layer, &error), error);
    ck_assert(!spec_parse(longer, &layer, &error));
    assert_contains(error.message, "longer than the limit of 64 KiB");
    ck_assert(!identity_parse_key(NULL, longer, &layer, &error));
    assert_contains(error.message, "longer than the limit of 64 KiB");
    free(longer);
    free(longest);
}
END_TEST

static const char *const variant_labels[][2] = {
    {"conv in=1x8x8x8 out=8 k=1 layout=any", "bfyx,byxf,b_fs_yx_fsv16"},
    {"conv in=1x8x8x8 out=8 k=3 pad=1 layout=any",
     "bfyx,bfyx padded,byxf,byxf padded,b_fs_yx_fsv16,b_fs_yx_fsv16 padded"},
    {"conv in=1x3x8x8 out=8 k=1 layout=any",
     "bfyx,byxf,b_fs_yx_fsv16,bfyx>byxf,bfyx>b_fs_yx_fsv16"},
    {"conv in=1x8x8x8 out=8 k=3 pad=1 out_layout=any", "bfyx,bfyx>byxf,bfyx>b_fs_yx_fsv16"},
    {"fc in=1x8 out=8 layout=any", "bf,fb"},
    {"fc in=1x8x2x2 out=8 layout=any", "bfyx>bf,byxf>bf,b_fs_yx_fsv16>bf"},
    {"fc in=1x8 out=8", "bf"},
    {"eltwise in=1x8 in2_layout=any", "bf,bf"},
};

START_TEST(any_stands_for_its_variants)
{
    Layer layer = layer_from(variant_labels[_i][0]);
    Variants variants;
    variants_of(&layer, &variants);
    Text labels = {0};
    for (size_t i = 0; i < variants.count; i++) {
        ck_assert(layer_is_concrete(&variants.items[i]));
        char *label = variant_label(&variants.items[i]);
        text_separate(&labels, ",");
        text_append(&labels, label);
        free(label);
    }
    ck_assert_str_eq(labels.data, variant_labels[_i][1]);
    text_free(&labels);
}
END_TEST

START_TEST(a_blocked_buffer_rounds_its_features_up)
{
    Layer layer = layer_from("activation in=2x20x3x5 layout=b_fs_yx_fsv16 in_pad=f14:0,x1:2");
    Strides strides = tensor_strides(&layer.inputs[0]);
    ck_assert_int_eq(strides.elements, 2 * 3 * 3 * 8 * 16);
    // Feature 3 is the 17th with the padding: lane 1 of the second block.
    ck_assert_int_eq(strides_index(&strides, 1, 3, 2, 4), (((1 * 3 + 1) * 3 + 2) * 8 + 5) * 16 + 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_canonical_spec_prints_back_unchanged, 0, COUNT_OF(canonical));
    tcase_add_loop_test(tests, a_key_names_a_layer_with_that_key, 0, COUNT_OF(canonical));
    tcase_add_loop_test(tests, a_difference_turns_one_layer_into_the_other, 0, COUNT_OF(canonical));
    tcase_add_loop_test(tests, people_may_type_loosely, 0, COUNT_OF(loose));
    tcase_add_test(tests, a_bad_key_names_its_cause);
    tcase_add_test(tests, a_spec_or_a_key_has_a_limited_length);
    tcase_add_loop_test(tests, each_kind_derives_its_output, 0, COUNT_OF(outputs));
    tcase_add_loop_test(tests, a_bad_spec_names_its_cause, 0, COUNT_OF(refused));
    tcase_add_loop_test(tests, any_stands_for_its_variants, 0, COUNT_OF(variant_labels));
    tcase_add_test(tests, a_blocked_buffer_rounds_its_features_up);
}
