// Whatever a row of the table of kinds lacks, and the linker can't see, fails here.
#include "../support.h"

#include "base/embedded.h"
#include "catalog/catalog.h"
#include "check/sampler.h"
#include "layer/identity.h"
#include "layer/kind.h"
#include "layer/spec.h"
#include "reference/kind.h"
#include "reference/reference.h"

enum { DRAWS = 400, SMALL_REFERENCE_BYTES = 40000 };

#define require(condition, kind) \
    ck_assert_msg(condition, "the kind %s fails: %s", kind_names.names[kind], #condition)

static bool has_template(const KindInfo *info, const char *extension)
{
    const char *pattern = info->kernel_template, *star = pattern ? strchr(pattern, '*') : NULL;
    if (!star)
        return false;
    char *path = xasprintf("kernels/%.*s%s%s", (int)(star - pattern), pattern, extension, star + 1);
    bool has = embedded_text(path) != NULL;
    free(path);
    return has;
}

START_TEST(a_kind_has_all_that_every_kind_needs)
{
    const KindInfo *info = kind_table[_i];
    require(info->section && info->fields && info->shape && info->flops && info->output_axis, _i);
    require(has_template(info, "json") && has_template(info, "cl"), _i);
    require(info->least_inputs >= 1 && info->least_inputs <= info->most_inputs, _i);
    require(info->most_inputs <= LAYER_MAX_INPUTS && info->residual_input < info->most_inputs, _i);
    for (int other = 0; other < _i; other++)
        require(strcmp(kind_table[other]->section, info->section) != 0, _i);
    bool has_mode_field = false;
    vector_each (field, fields_of((LayerKind)_i)) {
        has_mode_field |= field->offset == AT(mode);
        // Otherwise no kernel could see it.
        require(field->offset < AT(top_k) || field->variable, _i);
    }
    require(has_mode_field == (info->mode_count > 0), _i);
    const KindReference *reference = reference_kind_of(&(Layer){.kind = (LayerKind)_i});
    require(reference->compute && reference->rescale && reference->output, _i);
    require((reference->compute == compute_elements) == (reference->element != NULL), _i);
}
END_TEST

// The next possible layer that `kernel check` would draw for a kernel that claims everything.
static Layer draw_layer(int kind, Random *random)
{
    Kernel kernel = {.kinds = BIT(kind)};
    memset(kernel.key.sets, 0xff, sizeof kernel.key.sets);
    Layer layer;
    for (int attempt = 0; attempt < DRAWS; attempt++) {
        CaseParams params = case_params_draw(&kernel, random);
        if (case_params_make_layer(&params, &layer))
            return layer;
    }
    ck_abort_msg("no possible %s layer is drawn", kind_names.names[kind]);
}

START_TEST(a_kind_is_sampled_in_every_field_and_mode)
{
    const Fields *fields = fields_of((LayerKind)_i);
    bool stated[MAX_FIELDS] = {false};
    uint32_t modes = 0;
    Random random = {1};
    for (int i = 0; i < 10 * DRAWS; i++) {
        Layer layer = draw_layer(_i, &random);
        modes |= BIT(layer.mode);
        for (size_t field = 0; field < fields->count; field++)
            stated[field] = stated[field] || field_is_stated(&fields->items[field], &layer);
    }
    for (size_t i = 0; i < fields->count; i++) // A layer with zero points can't be run.
        ck_assert_msg(stated[i] || fields->items[i].offset == AT(zero_points),
                      "%s always has its default %s", kind_names.names[_i], fields->items[i].name);
    for (int i = 0; i < kind_table[_i]->mode_count; i++)
        require(modes & BIT(kind_table[_i]->modes[i]), _i);
}
END_TEST

START_TEST(a_kinds_specs_and_keys_read_back)
{
    Random random = {2};
    for (int i = 0; i < DRAWS / 4; i++) {
        Layer layer = draw_layer(_i, &random), named;
        char *spec = spec_format(&layer);
        Layer parsed = layer_from(spec);
        ck_assert_msg(spec_equal(&parsed, &layer), "%s", spec);
        char *key = identity_key(&parsed);
        Error error;
        assert_ok(identity_parse_key(identity_kind(&parsed), key, &named, &error), error);
        char *again = identity_key(&named);
        ck_assert_str_eq(again, key);
        free(again);
        free(key);
        free(spec);
    }
}
END_TEST

// Without an activation, and with every element unwritten to start with. The caller frees it.
static Reference *reference_in_mode(Layer layer, LayerMode mode)
{
    layer.mode = mode;
    layer.activation = (Activation){ACT_NONE};
    Reference *reference = xmalloc(reference_bytes(&layer));
    memset(reference, 0xff, reference_bytes(&layer));
    Error error;
    assert_ok(reference_compute(reference, &layer, 1, NULL, &error), error);
    ck_assert_msg(isfinite(reference_rms(reference)), "%s", spec_format(&layer));
    return reference;
}

START_TEST(a_kinds_reference_is_no_copy_and_tells_its_modes_apart)
{
    const KindInfo *info = kind_table[_i];
    bool computes = false, copies = true;
    uint32_t differs_from_default = BIT(0);
    Random random = {3};
    for (int tried = 0; tried < 12;) {
        Layer layer = draw_layer(_i, &random);
        if (reference_bytes(&layer) > SMALL_REFERENCE_BYTES || layer.inputs[0].type != TYPE_F32)
            continue;
        tried++;
        int64_t count = tensor_count(&layer.output);
        size_t bytes = (size_t)count * sizeof(float);
        Reference *usual = reference_in_mode(layer, info->modes[0]);
        const float *output = reference_values(usual, BUFFER_OUTPUT);
        computes |= layer_flops(&layer) > 0 && !info->only_activates;
        copies &= count == tensor_count(&layer.inputs[0]) &&
                  memcmp(output, reference_values(usual, BUFFER_INPUT), bytes) == 0;
        for (int i = 1; i < info->mode_count; i++) {
            Reference *other = reference_in_mode(layer, info->modes[i]);
            if (memcmp(output, reference_values(other, BUFFER_OUTPUT), bytes) != 0)
                differs_from_default |= BIT(i);
            free(other);
        }
        free(usual);
    }
    require(!(computes && copies), _i);
    for (int i = 1; i < info->mode_count; i++)
        require(differs_from_default & BIT(i), _i);
}
END_TEST

START_TEST(every_kind_has_a_built_in_kernel)
{
    Error error;
    Catalog *catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    assert_ok(catalog, error);
    uint32_t kinds_with_kernels = 0;
    vector_each (kernel, &catalog->kernels)
        kinds_with_kernels |= (*kernel)->kinds;
    for (LayerKind kind = 0; kind < KIND_COUNT; kind++)
        require(kinds_with_kernels & BIT(kind), kind);
    catalog_free(catalog);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_kind_has_all_that_every_kind_needs, 0, KIND_COUNT);
    tcase_add_loop_test(tests, a_kind_is_sampled_in_every_field_and_mode, 0, KIND_COUNT);
    tcase_add_loop_test(tests, a_kinds_specs_and_keys_read_back, 0, KIND_COUNT);
    tcase_add_loop_test(tests, a_kinds_reference_is_no_copy_and_tells_its_modes_apart, 0,
                        KIND_COUNT);
    tcase_add_test(tests, every_kind_has_a_built_in_kernel);
}
