// Worked examples of matmul and attention, and the rules of views.
#include "support.h"

#include "layer/spec.h"
#include "reference/compute.h"
#include "reference/pack.h"

#include <float.h>
#include <math.h>

#define LN3 1.0986123F
#define TWO_KEYS "attention in=1x1x2x1 in2=1x1x2x1 in3=1x1x2x1 "
// The first query weighs the values 1 to 3, and the second alike.
#define QUERIES_KEYS_VALUES \
    {1, 0}, {0, LN3},       \
    {                       \
        4, 8                \
    }

// Each result follows from tunescope-layers(5), without this code.
static const struct {
    const char *spec;
    float inputs[4][4], want[4], weights[4], bias[2];
} examples[] = {
    {"matmul in=1x1x2x2 in2=1x1x2x2 out=2 bias=yes",
     {{1, 2, 3, 4}, {0, 0, 1000, 2000}},
     {21.5F, 199, 1043.5F, 2397},
     {1, 10, -1, 100},
     {0.5F}},
    {"matmul in=2x1x1x2 in2=1x2x2x1 in3=2x2x1x1",
     {{1, 2, 3, 4}, {1, 10, -1, 100}, {0.5F}},
     {21.5F, 199, 43, 397}},
    {TWO_KEYS, {QUERIES_KEYS_VALUES}, {7, 6}},
    {TWO_KEYS "scale=2", {QUERIES_KEYS_VALUES}, {7.6F, 6}},
    {TWO_KEYS "scale=100 softcap=1.0986123", {QUERIES_KEYS_VALUES}, {7, 6}},
    {TWO_KEYS "causal=yes", {QUERIES_KEYS_VALUES}, {4, 6}},
    {TWO_KEYS "causal=yes past=1", {QUERIES_KEYS_VALUES}, {7, 6}},
    {TWO_KEYS "in4=1x1x1x2", {QUERIES_KEYS_VALUES, {LN3, 0}}, {6, 5}},
    {TWO_KEYS "in4=1x1x2x2 mask=drop", {QUERIES_KEYS_VALUES, {1, 0, 0, 1}}, {8, 4}},
    {TWO_KEYS "in4=1x1x2x1 mask=keep", {QUERIES_KEYS_VALUES, {0, 1}}, {NAN, 6}},
    {TWO_KEYS "in4=1x1x2x1 mask=keep empty=mean", {QUERIES_KEYS_VALUES, {0, 1}}, {6, 6}},
    {TWO_KEYS "in4=1x1x2x1 empty=zero", {QUERIES_KEYS_VALUES, {-FLT_MAX, -INFINITY}}, {6, 0}},
    {TWO_KEYS "in4=1x1x2x1 empty=zero_if_lowest", {QUERIES_KEYS_VALUES, {-FLT_MAX}}, {0, 6}},
    {"attention in=1x4x1x1 in2=1x2x1x1 in3=1x2x1x1", {{1, 2, 3, 4}, {1, 2}, {5, 9}}, {5, 5, 9, 9}},
};

START_TEST(a_product_gives_its_worked_example)
{
    Layer layer = layer_from(examples[_i].spec);
    Operands operands = {.weights = examples[_i].weights, .bias = examples[_i].bias};
    for (int i = 0; i < layer.input_count; i++)
        operands.inputs[i] = examples[_i].inputs[i];
    float got[4] = {0};
    compute_layer(&layer, &operands, got, NULL);
    for (size_t i = 0; i < COUNT_OF(got); i++) {
        float want = examples[_i].want[i];
        ck_assert_msg(isnan(want) ? isnan(got[i]) : fabsf(got[i] - want) < 1e-5F,
                      "%s: element %zu is %g, not %g", examples[_i].spec, i, got[i], want);
    }
}
END_TEST

START_TEST(a_views_gaps_spoil_whatever_reads_them)
{
    Layer layer = layer_from("matmul in=1x1x2x2 out=1 in_view=0,0,1,3+1");
    float buffer[6], want[] = {INFINITY, 1, 3, INFINITY, 2, 4};
    ck_assert_int_eq(tensor_bytes(layer.inputs), sizeof buffer);
    pack_input(layer.inputs, (float[]){1, 2, 3, 4}, buffer);
    ck_assert_mem_eq(buffer, want, sizeof want);
}
END_TEST

START_TEST(a_view_has_one_spelling)
{
    Layer layer = layer_from("matmul in=1x1x2x3 out=4 in_view=9, 9, 3, 1 out_view=7,7,8,1 + 0");
    SCOPED char *spec = spec_format(&layer);
    ck_assert_str_eq(spec, "matmul in=1x1x2x3 out=4 out_view=0,0,8,1");
}
END_TEST

static const char *const refusals[][2] = {
    {"matmul in=2x3 out=4", "a matrix is 1x1xROWSxCOLUMNS"},
    {"matmul in=1x1x2x3", "needs in2 for a second input, or out"},
    {"matmul in=1x1x2x3 in2=1x1x4x5", "3 columns, but the second has 4 rows"},
    {"matmul in=2x1x2x3 in2=3x1x3x5", "can't be broadcast in b: 2 against 3"},
    {"matmul in=1x1x2x3 out=4 in2=1x1x2x3", "differs from the output in x"},
    {"matmul in=1x1x2x3 out=4 in_view=0,0,2,1", "too short to keep the elements apart"},
    {"matmul in=1x1x2x3 out=4 in_view=0,0,4,1 layout=byxf", "needs the layout bfyx"},
    {"matmul in=1x1x2x3 out=4 in_view=4,1", "pitches for b, f, y and x"},
    {"matmul in=1x1x2x3 out=4 in_view=0,0,2147483647,1", "spans more than"},
    {"attention in=1x4x2x3 in2=1x3x2x3 in3=1x3x2x3", "keys don't fit the queries in f"},
    {TWO_KEYS "in4=1x1x2x3", "mask doesn't fit the scores in x: 3 against 2"},
    {TWO_KEYS "past=1", "only with causal=yes"},
};

START_TEST(an_impossible_product_is_refused)
{
    Layer layer;
    Error error;
    ck_assert(!spec_parse(refusals[_i][0], &layer, &error));
    assert_contains(error.message, refusals[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_product_gives_its_worked_example, 0, COUNT_OF(examples));
    tcase_add_test(tests, a_views_gaps_spoil_whatever_reads_them);
    tcase_add_test(tests, a_view_has_one_spelling);
    tcase_add_loop_test(tests, an_impossible_product_is_refused, 0, COUNT_OF(refusals));
}
