#include "support.h"

#include "reference/compute.h"
#include "reference/reference.h"

#include <math.h>

typedef struct {
    const char *spec;
    float input[16], input2[8], weights[8], bias[4], scales[2];
    float want[16];
} Example;

// Each result follows from tunescope-layers(5), without this code.
static const Example examples[] = {
    {"conv in=1x1x3x3 out=1 k=2",
     {1, 2, 3, 4, 5, 6, 7, 8, 9},
     .weights = {1, 10, 100, 1000},
     .bias = {0.5F},
     .want = {5421.5F, 6532.5F, 8754.5F, 9865.5F}},
    {"conv in=1x1x1x4 out=1 k=1x2 dilation=2 stride=2 pad=0,1,0,2 bias=no",
     {1, 2, 3, 4},
     .weights = {1, 10},
     .want = {20, 42, 4}},
    {"conv in=1x4x1x1 out=2 k=1 split=2 scale=yes",
     {1, 2, 3, 4},
     .weights = {1, 10, 100, 1000},
     .bias = {1, 2},
     .scales = {2, 0.5F},
     .want = {43, 2152}},
    {"conv in=1x1x1x2 out=1 k=1x3 stride=1x2 pad=0,1,0,0 extra=0x1 transposed=yes bias=no",
     {1, 2},
     .weights = {1, 10, 100},
     .want = {10, 102, 20, 200, 0}},
    {"conv in=1x1x1x2 out=2 k=1 bias=output",
     {1, 2},
     .weights = {1, 10},
     .bias = {100, 200, 300, 400},
     .want = {101, 202, 310, 420}},
    {"conv_eltwise in=1x1x1x2 in2=1x1x1x3 stride2=2 out=1 k=1 mode=prod",
     {1, 2},
     {3, 100, -4},
     .weights = {10},
     .bias = {1},
     .want = {33, -84}},
    {"fc in=2x1x1x2 out=2",
     {1, 2, 3, 4},
     .weights = {1, 10, -1, 100},
     .bias = {0, 1},
     .want = {21, 200, 43, 398}},
    {"pool in=1x1x1x5 k=1x2 stride=2 ceil=yes", {-1, -2, 3, 4, -5}, .want = {-1, 4, -5}},
    {"pool in=1x1x1x3 k=1x3 pad=0x1 mode=avg", {3, 6, 12}, .want = {4.5F, 7, 9}},
    {"pool in=1x1x1x4 k=1x3 stride=2 pad=0x1 ceil=yes mode=avg_padded",
     {3, 6, 12, 24},
     .want = {3, 14, 12}},
    {"pool in=1x1x1x1 k=1x2 dilation=2 pad=0x1", {7}, .want = {0}},
    {"softmax in=1x2x1x2", {0, 1000, 1.0986123F, 1000}, .want = {0.25F, 0.5F, 0.75F, 0.5F}},
    {"softmax in=1x2x1x2 axis=fx", {0, 0, 0, 1.6094379F}, .want = {.125F, .125F, .125F, .625F}},
    {"lrn in=1x3x1x1 size=2 alpha=2 beta=1 offset=1",
     {1, 2, 3},
     .want = {1 / 6.0F, 2 / 14.0F, 3 / 10.0F}},
    {"lrn in=1x1x1x2 mode=within size=3 alpha=9 beta=0.5 offset=0", {3, 4}, .want = {0.6F, 0.8F}},
    {"eltwise in=1x2x1x1 in2=1x1x1x3 stride2=2 mode=sub",
     {10, 20},
     {1, 2, 3},
     .want = {9, 7, 19, 17}},
    {"eltwise in=1x2 mode=div", {1, 9}, {4, -3}, .want = {0.25F, -3}},
    {"eltwise in=1x2", {1, 9}, {4, -3}, .want = {5, 6}},
    {"eltwise in=1x2 mode=prod", {1, 9}, {4, -3}, .want = {4, -27}},
    {"eltwise in=1x2 mode=max", {1, 9}, {4, -3}, .want = {4, 9}},
    {"eltwise in=1x2 mode=min", {1, 9}, {4, -3}, .want = {1, -3}},
    {"softmax in=1x2 mode=log", {0, 1.0986123F}, .want = {-1.3862944F, -0.2876821F}},
    {"concat in=1x2x1x1 in2=1x2x1x2 axis=x", {1, 2}, {3, 4, 5, 6}, .want = {1, 3, 4, 2, 5, 6}},
    {"arg_max_min in=1x5 top_k=3", {2, 7, 1, 7, 3}, .want = {1, 3, 4}},
    {"arg_max_min in=1x2x1x3 axis=x mode=min", {5, 1, 1, 0, 2, 3}, .want = {1, 0}},
    {"permute in=1x2x1x3 order=byxf", {1, 2, 3, 4, 5, 6}, .want = {1, 4, 2, 5, 3, 6}},
    {"reshape in=1x2x1x2 shape=4x1", {1, 2, 3, 4}, .want = {1, 2, 3, 4}},
};

START_TEST(each_kind_gives_its_worked_example)
{
    const Example *example = &examples[_i];
    Layer layer = layer_from(example->spec);
    Operands operands = {
        {example->input, example->input2}, example->weights, example->bias, example->scales};
    float output[16] = {0};
    compute_layer(&layer, &operands, output, NULL);
    for (size_t i = 0; i < COUNT_OF(output); i++)
        ck_assert_msg(fabsf(output[i] - example->want[i]) < 1e-6F, "%s: element %zu is %g, not %g",
                      example->spec, i, output[i], example->want[i]);
}
END_TEST

START_TEST(activations_match_tabulated_values)
{
    static const struct {
        Activation activation;
        float at_minus_one, at_two;
    } table[] = {
        {{ACT_NONE}, -1, 2},
        {{ACT_RELU}, 0, 2},
        {{ACT_LEAKY, 0.25F}, -0.25F, 2},
        {{ACT_CLAMP, -0.5F, 1.5F}, -0.5F, 1.5F},
        {{ACT_SIGMOID}, 0.2689414F, 0.8807971F},
        {{ACT_TANH}, -0.7615942F, 0.9640276F},
        {{ACT_ELU, 2}, -1.2642411F, 2},
        {{ACT_SELU, 2, 3}, -3.7927234F, 6},
        {{ACT_HARD_SIGMOID, 0.3F, 0.5F}, 0.2F, 1},
        {{ACT_HARD_SWISH}, -1 / 3.0F, 5 / 3.0F},
        {{ACT_SWISH}, -0.2689414F, 1.7615942F},
        {{ACT_GELU_TANH}, -0.1588080F, 1.9545977F},
        {{ACT_GELU}, -0.1586553F, 1.9544997F},
        {{ACT_SOFTPLUS}, 0.3132617F, 2.126928F},
        {{ACT_ABS}, 1, 2},
        {{ACT_LINEAR, 3, 1}, -2, 7},
    };
    ck_assert_int_eq(COUNT_OF(table), ACT_COUNT);
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        float values[] = {-1, 2};
        ck_assert_double_eq_tol(compute_activation(&table[i].activation, values, 2, NULL),
                                sqrt(2.5), 1e-12);
        ck_assert_float_eq_tol(values[0], table[i].at_minus_one, 1e-6F);
        ck_assert_float_eq_tol(values[1], table[i].at_two, 1e-6F);
    }
}
END_TEST

static Reference *reference_of(const Layer *layer, uint64_t seed)
{
    Reference *reference = xmalloc(reference_bytes(layer));
    Error error;
    assert_ok(reference_compute(reference, layer, seed, NULL, &error), error);
    return reference;
}

// Spreads each product to its output, the opposite way to the code under test.
static void scatter_products(const Layer *layer, const Reference *reference, double *sums)
{
    const int64_t *in = layer->inputs[0].size, *out = layer->output.size;
    const int64_t *walked = layer->transposed ? in : out, *met = layer->transposed ? out : in;
    const Window *window = &layer->window;
    int64_t shape[4];
    layer_weights_shape(layer, shape);
    for (int64_t w = 0; w < layer_weights_count(layer); w++) {
        int64_t column = w % shape[3], row = w / shape[3] % shape[2];
        int64_t o = w / (shape[3] * shape[2] * shape[1]);
        int64_t i = w / (shape[3] * shape[2]) % shape[1] + o / (out[1] / layer->groups) * shape[1];
        for (int64_t p = 0; p < walked[0] * walked[2] * walked[3]; p++) {
            int64_t x = p % walked[3], y = p / walked[3] % walked[2], b = p / walked[3] / walked[2];
            int64_t met_y = y * window->stride.y + row * window->dilation.y - window->pad_before.y;
            int64_t met_x =
                x * window->stride.x + column * window->dilation.x - window->pad_before.x;
            if (met_y < 0 || met_y >= met[2] || met_x < 0 || met_x >= met[3])
                continue;
            int64_t own = y * walked[3] + x, other = met_y * met[3] + met_x;
            int64_t from = (b * in[1] + i) * in[2] * in[3] + (layer->transposed ? own : other);
            int64_t to = (b * out[1] + o) * out[2] * out[3] + (layer->transposed ? other : own);
            sums[to] += (double)reference_values(reference, BUFFER_WEIGHTS)[w] *
                        reference_values(reference, BUFFER_INPUT)[from];
        }
    }
}

static const char *const across_blocks[] = {
    "conv in=2x25x9x10 out=13 k=3 pad=1 bias=no",
    "conv in=1x3x7x23 out=263 k=2x3 stride=1x2 dilation=2x1 pad=0,2,1,0 bias=no",
    "conv in=3x400x2x3 out=14 k=1 groups=2 bias=no",
    "conv in=1x19x12x12 out=38 k=5 pad=2 groups=19 bias=no",
    "conv in=2x6x5x7 out=9 k=4x3 stride=3x2 dilation=2 pad=1x2 groups=3 transposed=yes bias=no",
};

START_TEST(the_blocked_product_matches_plain_loops)
{
    Layer layer = layer_from(across_blocks[_i]);
    Reference *reference = reference_of(&layer, 1);
    int64_t count = tensor_count(&layer.output);
    double *sums = xcalloc((size_t)count, sizeof *sums), worst = 0;
    scatter_products(&layer, reference, sums);
    for (int64_t i = 0; i < count; i++)
        worst = fmax(worst, fabs(sums[i] - reference_values(reference, BUFFER_OUTPUT)[i]));
    ck_assert_double_lt(worst, 1e-6);
    ck_assert_double_gt(reference_rms(reference), 0.5);
    free(sums);
    free(reference);
}
END_TEST

START_TEST(data_depends_on_the_seed_but_not_on_the_layout)
{
    Layer plain = layer_from("conv in=1x5x6x7 out=3 k=3 type=f16");
    Layer blocked =
        layer_from("conv in=1x5x6x7 out=3 k=3 type=f16 layout=b_fs_yx_fsv16 in_pad=y1:1");
    Layer other = layer_from("conv in=1x5x6x7 out=3 k=3 type=f16 act=relu");
    ck_assert(reference_shared_by(&plain, &blocked));
    ck_assert(!reference_shared_by(&plain, &other));
    Reference *first = reference_of(&plain, 4), *same = reference_of(&blocked, 4);
    Reference *reseeded = reference_of(&plain, 5);
    ck_assert_mem_eq(first, same, reference_bytes(&plain));
    ck_assert_mem_ne(first, reseeded, reference_bytes(&plain));
    free(first);
    free(same);
    free(reseeded);
}
END_TEST

static const char *const integer_layers[] = {
    "conv in=1x64x6x6 out=32 k=3 type=i8",
    "conv in=1x64x6x6 out=32 k=3 type=u8 out_type=i8 scale=yes",
    "conv in=1x2x9x9 out=8 k=1 type=i8",
    "conv in=1x16x6x6 out=32 k=3 out_type=i8",
    "fc in=4x4096 out=100 type=i8",
};

START_TEST(integer_outputs_are_varied_and_mostly_in_range)
{
    Layer layer = layer_from(integer_layers[_i]);
    Reference *reference = reference_of(&layer, 1);
    int64_t count = tensor_count(&layer.output), telling = 0;
    for (int64_t i = 0; i < count; i++) {
        float size = fabsf(reference_values(reference, BUFFER_OUTPUT)[i]);
        telling += size > 3 && size < 127;
    }
    ck_assert_int_gt(telling, count * 3 / 4);
    free(reference);
}
END_TEST

typedef struct {
    bool succeeded;
    Error error;
} Ending;

static void compute_after_cancellation(Task *task, void *context)
{
    Ending *ending = context;
    Layer layer = layer_from("conv in=1x8x8x8 out=8 k=3");
    Reference *reference = xmalloc(reference_bytes(&layer));
    while (!task_cancelled(task))
        continue;
    ending->succeeded = reference_compute(reference, &layer, 1, task, &ending->error);
    free(reference);
}

START_TEST(a_cancelled_reference_fails)
{
    Ending ending;
    Strings notes = {0};
    Task *task = task_start(compute_after_cancellation, &ending);
    task_cancel(task);
    while (!task_serve(task, &notes))
        continue;
    task_free(task);
    ck_assert(!ending.succeeded);
    ck_assert_int_eq(ending.error.code, ERROR_INTERRUPTED);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kind_gives_its_worked_example, 0, COUNT_OF(examples));
    tcase_add_test(tests, activations_match_tabulated_values);
    tcase_add_loop_test(tests, the_blocked_product_matches_plain_loops, 0, COUNT_OF(across_blocks));
    tcase_add_test(tests, data_depends_on_the_seed_but_not_on_the_layout);
    tcase_add_loop_test(tests, integer_outputs_are_varied_and_mostly_in_range, 0,
                        COUNT_OF(integer_layers));
    tcase_add_test(tests, a_cancelled_reference_fails);
}
