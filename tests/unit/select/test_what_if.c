// Every suggestion, applied as a user would type it, must make its kernel usable.
#include "support.h"

#include "base/random.h"
#include "layer/spec.h"
#include "select/selector.h"
#include "select/what_if.h"
#include "select/what_if_moves.h"

#define PICK(random, ...) \
    ((const char *[]){__VA_ARGS__})[random_next(random) % COUNT_OF(((const char *[]){__VA_ARGS__}))]

enum { LAYERS_PER_SEED = 25, SEEDS = 8 };

static Layer random_layer(Random *random)
{
    for (;;) {
        const char *filter =
            PICK(random, "k=1", "k=3 pad=1", "k=3", "k=5 pad=2 stride=2", "k=1x7 pad=0x3");
        const char *twist =
            PICK(random, "", "", "", "groups=2", "groups=24", "dilation=2", "split=2",
                 "transposed=yes", "bias=output", "bias=no", "scale=yes");
        const char *kind = PICK(random, "conv", "conv", "conv", "conv_eltwise", "fc", "pool");
        bool is_conv = kind[0] == 'c';
        char *spec = xasprintf("%s in=%sx%sx%s %s %s %s type=%s layout=%s %s", kind,
                               PICK(random, "1", "1", "2", "32"), PICK(random, "3", "24", "64"),
                               PICK(random, "7x7", "14x17", "56x56"),
                               kind[0] == 'p' ? "" : PICK(random, "out=24", "out=64", "out=10"),
                               kind[0] == 'f' ? "" : filter, is_conv ? twist : "",
                               PICK(random, "f32", "f32", "f16", "i8"),
                               PICK(random, "bfyx", "byxf", "yxfb", "b_fs_yx_fsv16", "any"),
                               PICK(random, "", "", "in_pad=y1:1,x1:1", "out_pad=f0:8"));
        Layer layer;
        Error error;
        bool possible = spec_parse(spec, &layer, &error);
        free(spec);
        if (possible)
            return layer;
    }
}

static bool usable_on(const Catalog *catalog, const Kernel *kernel, const Layer *layer,
                      const Device *device)
{
    Strings forced = {0};
    strings_add(&forced, kernel->name);
    Choice choice = selector_choose(&(Selector){catalog, device, &forced}, layer);
    strings_free(&forced);
    return choice.kernel == kernel;
}

static Device device_after(const WhatIf *what_if, const Device *device)
{
    Device changed = *device;
    changed.capabilities |= what_if->capabilities;
    changed.type = what_if->device_type;
    if (what_if->local_memory_bytes)
        changed.local_memory_bytes = what_if->local_memory_bytes;
    if (what_if->work_group_size)
        moves_set_group_size(&changed, what_if->work_group_size);
    return changed;
}

// Leaving out any one change must break it, or the change wasn't needed.
static void assert_minimal(const Catalog *catalog, const Kernel *kernel, const Layer *layer,
                           const char *changes, const Device *device)
{
    Strings words = strings_split(changes, " ");
    for (size_t left_out = 0; left_out < words.count && *changes; left_out++) {
        Text fewer = {0};
        for (size_t i = 0; i < words.count; i++)
            text_printf(&fewer, "%s ", i == left_out ? "" : words.items[i]);
        Layer changed;
        Error error;
        ck_assert(!spec_change(layer, fewer.data, &changed, &error) ||
                  !usable_on(catalog, kernel, &changed, device));
        text_free(&fewer);
    }
    strings_free(&words);
}

START_TEST(every_suggestion_works)
{
    static char name[] = "test";
    Error error;
    Catalog *catalog = catalog_load(_i % 2 ? CATALOG_CLDNN : CATALOG_BUILTIN, NULL, &error);
    assert_ok(catalog, error);
    Random random = {(uint64_t)_i};
    int rejected = 0, suggested = 0;
    for (int i = 0; i < LAYERS_PER_SEED; i++) {
        Device device = {.name = name,
                         .driver = name,
                         .type = i % 2 ? DEVICE_CPU : DEVICE_GPU,
                         .compute_units = 24,
                         .max_work_group_size = i % 5 ? 256 : 16,
                         .local_memory_bytes = i % 7 ? 32768 : 512,
                         .vector_width = 8,
                         .capabilities = (uint32_t)random_next(&random) % BIT(CAPABILITY_COUNT)};
        Layer layer = random_layer(&random), changed;
        vector_each (kernel, &catalog->kernels) {
            WhatIf what_if;
            uint64_t layouts =
                (*kernel)->key.sets[KEY_INPUT_LAYOUTS] & (*kernel)->key.sets[KEY_OUTPUT_LAYOUTS];
            if (!((*kernel)->kinds & BIT(layer.kind)) ||
                usable_on(catalog, *kernel, &layer, &device))
                continue;
            rejected += (layouts & (BIT(LAYOUT_ANY) - 1)) != 0;
            if (!what_if_find(*kernel, &layer, &device, &what_if))
                continue;
            suggested++;
            Device other = device_after(&what_if, &device);
            assert_ok(spec_change(&layer, what_if.layer_changes, &changed, &error), error);
            ck_assert_msg(usable_on(catalog, *kernel, &changed, &other), "%s: %s", (*kernel)->name,
                          what_if.layer_changes);
            assert_minimal(catalog, *kernel, &layer, what_if.layer_changes, &other);
            what_if_free(&what_if);
        }
    }
    // A search that gave up on everything would pass the rest.
    ck_assert_int_gt(rejected, LAYERS_PER_SEED);
    ck_assert_int_ge(10 * suggested, 9 * rejected);
    catalog_free(catalog);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_suggestion_works, 0, SEEDS);
}
