// The shortcuts of decoding give the same text and hashes as the plain way.
#include "support.h"

#include "base/hash.h"
#include "base/random.h"
#include "cache/decode/traits.h"
#include "layer/identity.h"

START_TEST(a_hash_step_acts_as_its_text)
{
    Random random = {3};
    char text[100];
    for (size_t length = 0; length < sizeof text; length++) {
        text[length] = (char)random_between(&random, 1, 127);
        HashStep first, whole;
        hash_step_compile(&first, text, length / 2);
        hash_step_extend(&first, text + length / 2, length - length / 2, &whole);
        uint64_t state = random_next(&random);
        ck_assert_uint_eq(hash_step_apply(&whole, state), hash_bytes(state, text, length));
    }
}
END_TEST

START_TEST(traits_give_the_layer_and_its_text_back)
{
    static const char *const specs[] = {
        "conv in=2x24x9x7 out=8 k=3x1 stride=2 pad=1,0,0,0 in_pad=y1:0 out_pad=f16:8 bias=no",
        "conv in=1x32x14x14 out=16 k=1 type=f16 layout=b_fs_yx_fsv16 act=leaky:0.1",
        "fc in=4x16x3x3 out=10 layout=yxfb out_layout=fb",
    };
    Layer layer = layer_from(specs[_i]), rebuilt;
    TraitValue values[TRAIT_COUNT];
    const TraitValue *pointers[TRAIT_COUNT];
    for (int i = 0; i < TRAIT_COUNT; i++)
        pointers[i] = &values[i];
    ck_assert(traits_of(&layer, values) && traits_to_layer(layer.kind, pointers, &rebuilt));
    ck_assert_uint_eq(identity_hash(&rebuilt), identity_hash(&layer));

    ShortText short_text = {.length = 0};
    short_text_add_form(&short_text, layer.output.type, layer.output.layout);
    short_text_add_dimensions(&short_text, &layer.output);
    char *params = identity_params(&layer);
    assert_contains(params, short_text.bytes);
    free(params);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_hash_step_acts_as_its_text);
    tcase_add_loop_test(tests, traits_give_the_layer_and_its_text_back, 0, 3);
}
