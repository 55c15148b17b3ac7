#include "support.h"

#include "base/random.h"
#include "reference/pack.h"
#include "reference/strided_walk.h"

#include <math.h>

static float *counting(int64_t count)
{
    float *values = xcalloc((size_t)count, sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (float)(i + 1);
    return values;
}

START_TEST(an_input_has_zeros_around_and_infinity_beside)
{
    Tensor tensor = layer_from("reorder in=1x2x1x2 layout=byxf in_pad=f0:1,x1:0").inputs[0];
    float buffer[9], want[] = {0, 0, 0, 1, 3, INFINITY, 2, 4, INFINITY};
    pack_input(&tensor, (float[]){1, 2, 3, 4}, buffer);
    ck_assert_mem_eq(buffer, want, sizeof want);

    tensor = layer_from("reorder in=1x2x1x1 layout=b_fs_yx_fsv16 in_pad=f15:0 type=u8").inputs[0];
    uint8_t blocks[32], want_blocks[32] = {[15] = 1, [16] = 2};
    memset(want_blocks, 255, 15);
    pack_input(&tensor, (float[]){1, 2}, blocks);
    ck_assert_mem_eq(blocks, want_blocks, sizeof blocks);
}
END_TEST

static Tensor random_tensor(Random *random)
{
    Tensor tensor = {.layout = (Layout)random_between(random, 0, LAYOUT_ANY - 1)};
    tensor.rank = layout_rank(tensor.layout);
    int64_t long_axis = random_between(random, 0, AXIS_COUNT);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool exists = axis < tensor.rank, padded = exists && random_next(random) % 4 == 0;
        tensor.size[axis] = exists ? random_between(random, 1, axis == long_axis ? 700 : 3) : 1;
        tensor.before[axis] = padded ? random_between(random, 0, 2) : 0;
        tensor.after[axis] = padded ? random_between(random, 0, 2) : 0;
    }
    return tensor;
}

START_TEST(every_element_lands_at_its_index_and_comes_back)
{
    Random random = {1};
    for (int round = 0; round < 300; round++) {
        Tensor tensor = random_tensor(&random);
        Strides strides = tensor_strides(&tensor);
        int64_t count = tensor_count(&tensor), misplaced = 0, at[AXIS_COUNT] = {0};
        float *values = counting(count), *back = xcalloc((size_t)count, sizeof *back);
        float *buffer = xmalloc((size_t)tensor_bytes(&tensor));
        pack_input(&tensor, values, buffer);
        for (int64_t i = 0; i < count; i++, logical_advance(&tensor, at))
            misplaced += buffer[strides_index(&strides, at[0], at[1], at[2], at[3])] != values[i];
        ck_assert_int_eq(misplaced, 0);
        unpack_values(&tensor, buffer, back);
        ck_assert(memcmp(values, back, (size_t)count * sizeof *back) == 0);
        free(buffer);
        free(back);
        free(values);
    }
}
END_TEST

static uint16_t to_half(float value)
{
    uint16_t half;
    run_store(&(ElementRun){.step = 1, .length = 1}, TYPE_F16, &value, &half);
    return half;
}

static float from_half(int half)
{
    float value;
    run_load(&(ElementRun){.step = 1, .length = 1}, TYPE_F16, &(uint16_t){(uint16_t)half}, &value);
    return value;
}

START_TEST(every_half_converts_exactly_and_ties_go_to_even)
{
    int faults = 0;
    for (int half = 0; half < 0x7c00; half++) {
        int exponent = half >> 10, fraction = half & 0x3ff;
        float value =
            ldexpf((float)(fraction + (exponent ? 1024 : 0)), (exponent ? exponent : 1) - 25);
        float tie = (value + (half == 0x7bff ? 65536 : from_half(half + 1))) / 2;
        faults += from_half(half) != value || from_half(half | 0x8000) != -value;
        faults += to_half(value) != half || to_half(-value) != (half | 0x8000);
        faults += to_half(tie) != half + half % 2;
        faults += to_half(nextafterf(tie, 0)) != half || to_half(nextafterf(tie, 1e9F)) != half + 1;
    }
    ck_assert_int_eq(faults, 0);
    ck_assert_int_eq(to_half(-1e30F), 0xfc00);
    ck_assert(isinf(from_half(0x7c00)) && isnan(from_half(to_half(NAN))));
}
END_TEST

START_TEST(integers_round_to_even_and_saturate)
{
    float values[] = {0.5F, 1.5F, 2.5F, -1.5F, 127.6F, -300}, positive[] = {-3, 254.5F, 1e9F};
    values_round(TYPE_I8, values, COUNT_OF(values));
    ck_assert_mem_eq(values, ((float[]){0, 2, 2, -2, 127, -128}), sizeof values);
    values_round(TYPE_U8, positive, COUNT_OF(positive));
    ck_assert_mem_eq(positive, ((float[]){0, 254, 255}), sizeof positive);
}
END_TEST

START_TEST(weights_take_each_layout)
{
    static const float orders[][8] = {
        [WEIGHTS_OIYX] = {1, 2, 3, 4, 5, 6, 7, 8},
        [WEIGHTS_YXIO] = {1, 5, 3, 7, 2, 6, 4, 8},
        [WEIGHTS_IYXO] = {1, 5, 2, 6, 3, 7, 4, 8},
        [WEIGHTS_OYXI] = {1, 3, 2, 4, 5, 7, 6, 8},
    };
    Layer layer = layer_from("conv in=1x2x1x2 out=2 k=1x2");
    for (WeightsLayout layout = 0; layout < COUNT_OF(orders); layout++) {
        float buffer[8];
        ck_assert_uint_eq(pack_weights_bytes(&layer, layout), sizeof buffer);
        pack_weights(&layer, layout, orders[WEIGHTS_OIYX], buffer);
        ck_assert_mem_eq(buffer, orders[layout], sizeof buffer);
    }
}
END_TEST

START_TEST(sliced_weights_end_in_zeros)
{
    Layer layer = layer_from("fc in=1x3 out=17 type=u8");
    float *weights = counting(3 * 17);
    int8_t buffer[2][3][16];
    memset(buffer, 99, sizeof buffer);
    ck_assert_uint_eq(pack_weights_bytes(&layer, WEIGHTS_OS_I_OSV16), sizeof buffer);
    pack_weights(&layer, WEIGHTS_OS_I_OSV16, weights, buffer);
    for (int o = 0; o < 32; o++)
        for (int i = 0; i < 3; i++)
            ck_assert_int_eq(buffer[o / 16][i][o % 16], o < 17 ? 3 * o + i + 1 : 0);
    free(weights);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_input_has_zeros_around_and_infinity_beside);
    tcase_add_test(tests, every_element_lands_at_its_index_and_comes_back);
    tcase_add_test(tests, every_half_converts_exactly_and_ties_go_to_even);
    tcase_add_test(tests, integers_round_to_even_and_saturate);
    tcase_add_test(tests, weights_take_each_layout);
    tcase_add_test(tests, sliced_weights_end_in_zeros);
}
