#include "support.h"

#include "reference/pack.h"
#include "reference/reference.h"

#include <math.h>

// An output as a right kernel leaves it, until a test changes `values` or `buffer`.
typedef struct {
    Layer layer;
    Reference *reference;
    float *values;
    uint8_t *buffer;
    OutputErrors comparison;
} Output;

static Output output_of(const char *spec)
{
    Output output = {layer_from(spec)};
    const Layer *layer = &output.layer;
    output.reference = xmalloc(reference_bytes(layer));
    Error error;
    assert_ok(reference_compute(output.reference, layer, 1, NULL, &error), error);
    size_t bytes = (size_t)tensor_count(&layer->output) * sizeof(float);
    output.values =
        memcpy(xmalloc(bytes), reference_values(output.reference, BUFFER_OUTPUT), bytes);
    output.buffer = xmalloc(reference_buffer_bytes(layer, BUFFER_OUTPUT, WEIGHTS_OIYX));
    reference_fill_buffer(output.reference, layer, BUFFER_OUTPUT, WEIGHTS_OIYX, output.buffer);
    pack_values(&layer->output, output.values, output.buffer);
    return output;
}

static bool passes(Output *output)
{
    return compare_output(output->reference, &output->layer, output->buffer, 1e-4,
                          &output->comparison);
}

static bool passes_with(Output *output, int64_t position, double value)
{
    output->values[position] = (float)value;
    pack_values(&output->layer.output, output->values, output->buffer);
    return passes(output);
}

static void output_free(Output *output)
{
    free(output->reference);
    free(output->values);
    free(output->buffer);
}

START_TEST(the_tolerance_follows_the_rms_before_the_activation)
{
    Output output = output_of(_i ? "conv in=2x3x4x5 out=6 k=1 act=relu type=f16 out_type=f32"
                                 : "conv in=2x3x4x5 out=6 k=1 act=relu layout=yxfb");
    int64_t last = tensor_count(&output.layer.output) - 1;
    double want = output.values[last];
    double allowed = (_i ? 4e-3 : 1e-4) * (fabs(want) + reference_rms(output.reference));
    ck_assert(passes_with(&output, last, want + 0.95 * allowed));
    ck_assert_double_eq_tol(output.comparison.worst, 0.95, 0.01);
    ck_assert_str_eq(output.comparison.message, "");
    ck_assert(!passes_with(&output, last, want - 1.05 * allowed));
    assert_contains(output.comparison.message, "at b=1 f=5 y=3 x=4 is wrong: got ");
    assert_contains(output.comparison.message, "(1 of 240 elements wrong)");
    ck_assert(!passes_with(&output, last, NAN));
    ck_assert(!passes_with(&output, last, INFINITY));
    output_free(&output);
}
END_TEST

START_TEST(integers_are_exact_unless_scaled)
{
    Output exact = output_of("fc in=1x9 out=8 type=i8"),
           scaled = output_of("fc in=1x9 out=8 type=i8 scale=yes");
    ck_assert(passes(&exact));
    ck_assert(!passes_with(&exact, 0, exact.values[0] - copysign(1, exact.values[0])));
    double want = nearbyintf(fminf(fmaxf(scaled.values[0], -128), 127));
    ck_assert(passes_with(&scaled, 0, want - copysign(1, want)));
    ck_assert(!passes_with(&scaled, 0, want - copysign(2, want)));
    output_free(&exact);
    output_free(&scaled);
}
END_TEST

START_TEST(positions_are_exact_even_in_f16)
{
    Output output = output_of("arg_max_min in=4x2000 type=f16");
    ck_assert(passes(&output));
    ck_assert(!passes_with(&output, 2, output.values[2] + 1));
    output_free(&output);
}
END_TEST

START_TEST(the_first_fault_is_named_whatever_thread_finds_it)
{
    Output output = output_of("activation in=2x20x100x100 layout=byxf");
    output.values[399999] += 1;
    ck_assert(!passes_with(&output, 30201, 77));
    assert_contains(output.comparison.message, "at b=0 f=3 y=2 x=1 is wrong: got 77, want ");
    ck_assert_int_eq(output.comparison.wrong, 2);
    output_free(&output);
}
END_TEST

static const char *const padded_outputs[] = {
    "reorder in=2x3x2x2 out_pad=b1:0,f0:2,y1:1,x2:1",
    "reorder in=1x3x2x2 out_layout=b_fs_yx_fsv16 out_pad=f14:1,x0:1 out_type=f16",
    "reorder in=2x3x1x2 out_layout=fyxb out_pad=b0:1,y1:0 out_type=i8",
    "matmul in=1x2x3x4 out=2 out_view=0,2,7,1+3",
    "reorder in=3x2 out_layout=fb out_pad=b1:1,f1:0",
};

START_TEST(a_change_to_any_one_element_of_the_buffer_is_found)
{
    Output output = output_of(padded_outputs[_i]);
    const Tensor *tensor = &output.layer.output;
    int64_t wrong = 0, padding_written = 0, elements = tensor_strides(tensor).elements;
    ck_assert(passes(&output));
    for (int64_t i = 0; i < elements; i++) {
        uint8_t *top_byte = output.buffer + (i + 1) * type_bytes(tensor->type) - 1;
        *top_byte ^= 0x40;
        ck_assert(!passes(&output));
        wrong += output.comparison.wrong;
        padding_written += output.comparison.padding_written;
        *top_byte ^= 0x40;
    }
    ck_assert_int_eq(wrong, tensor_count(tensor));
    ck_assert_int_eq(padding_written, elements - tensor_count(tensor));
    output_free(&output);
}
END_TEST

START_TEST(unwritten_elements_and_padding_are_told_apart)
{
    Output output = output_of("reorder in=1x1x2x2 out_pad=x1:0");
    float *elements = (float *)output.buffer;
    elements[3] = 0;
    memset(&elements[5], reference_poison(TYPE_F32), sizeof *elements);
    ck_assert(!passes(&output));
    assert_contains(output.comparison.message, "at b=0 f=0 y=1 x=1 was not written");
    assert_contains(output.comparison.message, "padding at b=0 f=0 y=1 x=-1");
    ck_assert_int_eq(output.comparison.unwritten, 1);
    output_free(&output);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_tolerance_follows_the_rms_before_the_activation, 0, 2);
    tcase_add_test(tests, integers_are_exact_unless_scaled);
    tcase_add_test(tests, positions_are_exact_even_in_f16);
    tcase_add_test(tests, the_first_fault_is_named_whatever_thread_finds_it);
    tcase_add_loop_test(tests, a_change_to_any_one_element_of_the_buffer_is_found, 0,
                        COUNT_OF(padded_outputs));
    tcase_add_test(tests, unwritten_elements_and_padding_are_told_apart);
}
