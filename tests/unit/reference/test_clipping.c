#include "support.h"

#include "base/random.h"
#include "layer/spec.h"
#include "reference/clipping.h"
#include "reference/compute.h"
#include "reference/pack.h"
#include "reference/reference.h"

#include <math.h>

static const char *const activations[] = {
    "relu",       "leaky:0.001", "clamp:0:6",   "clamp:-1:1", "clamp:-0.01:0.5",
    "clamp:-3:0", "sigmoid",     "tanh",        "elu:1",      "hard_sigmoid:0.2:0.5",
    "hard_swish", "swish",       "gelu",        "softplus",   "linear:0.0001:0",
    "abs",        "clamp:1:2",   "clamp:-9:-7",
};

// With what is added to one output before its activation: for a convolution, its smallest product.
static const struct {
    const char *spec;
    float fault;
} layers[] = {
    {"conv in=1x16x4x4 out=3 k=3 pad=1", 0.1f},
    {"conv in=1x2x7x7 out=2 k=3 bias=output", 0.1f},
    {"conv in=1x4x4x4 out=3 k=3 pad=1 type=f16", 0.5f},
    {"conv in=1x8x4x4 out=3 k=3 type=i8 out_type=f32 scale=yes", 0.1f},
    {"conv_eltwise in=1x4x4x4 out=3 k=1 bias=no", 0.1f},
    {"conv_eltwise in=1x4x4x4 out=3 k=1 mode=prod", 0.1f},
    {"fc in=2x64 out=20", 0.1f},
    {"pool in=1x3x8x8 k=2 stride=2 mode=max", 0.01f},
    {"pool in=1x3x8x8 k=2 stride=2 mode=avg", 0.01f},
    {"eltwise in=1x3x4x4 mode=sub", 0.01f},
    {"eltwise in=1x3x4x4 mode=min", 0.01f},
    {"eltwise in=1x3x4x4 mode=prod", 0.01f},
    {"eltwise in=1x3x4x4 mode=div", 0.01f},
    {"activation in=1x40", 0.01f},
};

// Runs the layer as a kernel would, with `fault` added to one output before the activation.
static bool passes(const Reference *set, const Layer *layer, int64_t position, float fault)
{
    Operands operands = {
        {reference_values(set, BUFFER_INPUT), reference_values(set, BUFFER_INPUT + 1)},
        reference_values(set, BUFFER_WEIGHTS),
        reference_values(set, BUFFER_BIAS),
        reference_values(set, BUFFER_SCALES)};
    float values[64], buffer[64];
    ck_assert_int_le(tensor_count(&layer->output), 64);
    compute_layer(layer, &operands, values, NULL);
    values[position] += fault;
    compute_activation(&layer->activation, values, tensor_count(&layer->output), NULL);
    pack_values(&layer->output, values, buffer);
    return compare_output(set, layer, buffer, 1e-4, &(OutputErrors){0});
}

// A fault in a sum shrinks with the products.
static float scale_of(const Reference *set, const Reference *drawn, const Layer *layer)
{
    float scale = 1;
    const BufferId factors[] = {BUFFER_INPUT, BUFFER_WEIGHTS, BUFFER_SCALES};
    for (int i = 0; layer_has_weights(layer) && i < 2 + layer->scaled; i++)
        if (*reference_values(drawn, factors[i]) != 0)
            scale *= *reference_values(set, factors[i]) / *reference_values(drawn, factors[i]);
    return scale;
}

static void check_layer(const char *spec, float fault, uint64_t seed)
{
    Layer layer = layer_from(spec);
    Reference *reference = xmalloc(reference_bytes(&layer));
    Error error;
    assert_ok(reference_compute(reference, &layer, seed, NULL, &error), error);
    for (int64_t position = 0; position < tensor_count(&layer.output); position++) {
        bool missed = true;
        for (int i = 0; i < reference_data_sets(reference); i++) {
            const Reference *set = reference_data_set(reference, i);
            if (position == 0 && !passes(set, &layer, 0, 0))
                ck_abort_msg("%s: a right output fails data set %d", spec, i);
            missed =
                missed && passes(set, &layer, position, fault * scale_of(set, reference, &layer));
        }
        if (missed)
            ck_abort_msg("%s, seed %d: a fault at %d is missed", spec, (int)seed, (int)position);
    }
    free(reference);
}

START_TEST(a_fault_in_any_output_shows_through_any_activation)
{
    for (size_t i = 0; i < COUNT_OF(activations); i++) {
        char *spec = xasprintf("%s act=%s", layers[_i].spec, activations[i]);
        // A half near 8 can't hold the change of a sum that was shrunk to fit between 7 and 9.
        bool too_coarse = strstr(spec, "f16") && i + 2 >= COUNT_OF(activations);
        for (uint64_t seed = 1; seed <= 3 && !too_coarse; seed++)
            check_layer(spec, layers[_i].fault, seed);
        free(spec);
    }
}
END_TEST

START_TEST(a_fault_shows_where_the_type_saturates)
{
    check_layer("conv in=1x8x4x4 out=3 k=3 pad=1 type=u8 scale=yes", 9, 1);
    check_layer("conv in=1x8x4x4 out=3 k=3 pad=1 type=i8 scale=yes act=relu", 9, 1);
    check_layer("fc in=2x64 out=30 out_type=i8", 9, 1);
    check_layer("reorder in=1x3x4x4 out_type=u8", 2, 1);
    check_layer("fc in=2x64 out=30 type=f16 act=linear:30000:0", 0.2f, 1);
}
END_TEST

// What a kernel's mistake amounts to: one output loses its sum, or one product of it.
static bool loss_shows(const Reference *reference, const Layer *layer, int64_t position,
                       int64_t weight)
{
    int64_t count = layer_weights_count(layer);
    SCOPED float *kept = xcalloc((size_t)count, sizeof *kept);
    bool shows = false, has_any = false;
    for (int i = 0; i < reference_data_sets(reference) && !shows; i++) {
        const Reference *set = reference_data_set(reference, i);
        const float *weights = reference_values(set, BUFFER_WEIGHTS);
        for (int64_t j = 0; j < count; j++)
            kept[j] = weight < 0 || j == weight ? weights[j] : 0;
        float lost[64];
        Operands operands = {{reference_values(set, BUFFER_INPUT), reference_values(set, 1)},
                             kept,
                             NULL,
                             reference_values(set, BUFFER_SCALES)};
        compute_layer(layer, &operands, lost, NULL);
        has_any |= lost[position] != 0;
        shows = !passes(set, layer, position, -lost[position]);
    }
    return shows || !has_any; // an output may meet only padding
}

START_TEST(a_lost_sum_shows_without_a_bias_through_a_clamp_that_excludes_zero)
{
    static const char *const specs[] = {
        "fc in=1x64 out=32",
        "fc in=2x3x2x2 out=9 type=f16",
        "fc in=2x64 out=9 type=i8",
        "conv in=1x3x4x4 out=3 k=3 pad=1",
        "conv in=1x2x3x3 out=2 k=3 pad=2",
        "conv in=1x4x3x3 out=4 k=2 pad=1 groups=4",
        "conv in=1x2x5x5 out=2 k=2 pad=2 dilation=2 stride=2",
        "conv in=1x2x2x2 out=2 k=3 stride=2 transposed=yes",
        "conv in=1x5x4x4 out=3 k=3 pad=1 type=u8 out_type=f32 scale=yes",
        "conv_eltwise in=1x4x4x4 out=3 k=1 mode=prod",
    };
    static const char *const clamps[] = {"5:6", "-90:-70", "1:1000"};
    for (size_t i = 0; i < COUNT_OF(specs) * COUNT_OF(clamps); i++) {
        SCOPED char *spec = xasprintf("%s bias=no act=clamp:%s", specs[i / COUNT_OF(clamps)],
                                      clamps[i % COUNT_OF(clamps)]);
        Layer layer = layer_from(spec);
        SCOPED Reference *reference = xmalloc(reference_bytes(&layer));
        Error error;
        assert_ok(reference_compute(reference, &layer, i, NULL, &error), error);
        for (int64_t position = 0; position < tensor_count(&layer.output); position++)
            if (!loss_shows(reference, &layer, position, -1))
                ck_abort_msg("%s: output %d is hidden", spec, (int)position);
    }
}
END_TEST

START_TEST(every_output_of_any_window_meets_one_dominant_tap)
{
    Random random = {1};
    int checked = 0;
    for (int i = 0; i < 3000; i++) {
        int n[6];
        for (int j = 0; j < 6; j++)
            n[j] = (int)(random_unit(&random) * (j < 4 ? 7 : 3));
        SCOPED char *spec = xasprintf(
            "conv in=1x2x1x%d out=1 k=1x%d pad=0x%d stride=1x%d dilation=1x%d transposed=%s "
            "bias=no act=clamp:5:6",
            1 + n[0], 1 + n[1], n[2], 1 + n[4], 1 + n[5], n[3] % 2 ? "yes" : "no");
        Layer layer;
        Error error;
        if (!spec_parse(spec, &layer, &error))
            continue;
        checked++;
        SCOPED Reference *reference = xmalloc(reference_bytes(&layer));
        assert_ok(reference_compute(reference, &layer, (uint64_t)i, NULL, &error), error);
        for (int64_t position = 0; position < tensor_count(&layer.output); position++)
            if (!loss_shows(reference, &layer, position, -1))
                ck_abort_msg("%s: output %d is hidden", spec, (int)position);
    }
    ck_assert_int_gt(checked, 1000);
}
END_TEST

START_TEST(one_lost_product_shows)
{
    static const char *const specs[] = {"out=4 act=clamp:5:6", "out=4 type=i8",
                                        "out=4 type=u8 act=relu", "out=4 type=i8 act=clamp:0:6"};
    SCOPED char *spec = xasprintf("fc in=1x65 bias=no %s", specs[_i]);
    Layer layer = layer_from(spec);
    SCOPED Reference *reference = xmalloc(reference_bytes(&layer));
    Error error;
    assert_ok(reference_compute(reference, &layer, 1, NULL, &error), error);
    for (int weight = 0; weight < 4 * 65; weight++) {
        float product = reference_values(reference, BUFFER_WEIGHTS)[weight] *
                        reference_values(reference, BUFFER_INPUT)[weight % 65];
        if (product == 0 || !loss_shows(reference, &layer, weight / 65, weight))
            ck_abort_msg("%s: weight %d is hidden", spec, weight);
    }
}
END_TEST

START_TEST(no_product_is_too_small_to_miss)
{
    Layer layer = layer_from("conv in=1x16x12x12 out=16 k=3 pad=1 act=relu");
    Reference *reference = xmalloc(reference_bytes(&layer));
    Error error;
    assert_ok(reference_compute(reference, &layer, 1, NULL, &error), error);
    float input = INFINITY, weight = INFINITY;
    for (int i = 0; i < 16 * 12 * 12; i++) {
        input = fminf(input, fabsf(reference_values(reference, BUFFER_INPUT)[i]));
        weight = fminf(weight, fabsf(reference_values(reference, BUFFER_WEIGHTS)[i]));
    }
    ck_assert_double_gt(input * weight, 0.1);
    ck_assert_int_eq(reference_data_sets(reference), 2);
    free(reference);
}
END_TEST

START_TEST(the_gain_is_the_steepest_slope)
{
    static const char *const scaling[] = {"linear:-197:3", "leaky:40", "elu:7", "selu:1.67:1.05",
                                          "hard_sigmoid:9:0"};
    for (size_t i = 0; i < COUNT_OF(activations) + COUNT_OF(scaling); i++) {
        char *spec =
            xasprintf("activation in=1x8 act=%s",
                      i < COUNT_OF(scaling) ? scaling[i] : activations[i - COUNT_OF(scaling)]);
        Activation activation = layer_from(spec).activation;
        enum { STEPS = 128, COUNT = 24 * STEPS };
        float values[COUNT];
        for (int step = 0; step < COUNT; step++)
            values[step] = (float)step / STEPS - 12;
        compute_activation(&activation, values, COUNT, NULL);
        double steepest = 0;
        for (int step = 1; step < COUNT; step++)
            steepest = fmax(steepest, STEPS * fabsf(values[step] - values[step - 1]));
        ck_assert_msg(fabs(activation_gain(&activation) / steepest - 1) < 0.01, "%s", spec);
        free(spec);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_fault_in_any_output_shows_through_any_activation, 0,
                        COUNT_OF(layers));
    tcase_add_test(tests, a_fault_shows_where_the_type_saturates);
    tcase_add_test(tests, a_lost_sum_shows_without_a_bias_through_a_clamp_that_excludes_zero);
    tcase_add_test(tests, every_output_of_any_window_meets_one_dominant_tap);
    tcase_add_loop_test(tests, one_lost_product_shows, 0, 4);
    tcase_add_test(tests, no_product_is_too_small_to_miss);
    tcase_add_test(tests, the_gain_is_the_steepest_slope);
}
