// Expressions, manifests with their sources, and device profiles.
#include "targets.h"

#include "catalog/manifest/manifest.h"
#include "catalog/plan.h"
#include "layer/spec.h"
#include "select/verdict.h"

#include <assert.h>
#include <string.h>

static char device_name[] = "device";
static const Device small_gpu = {.name = device_name,
                                 .compute_units = 4,
                                 .max_work_group_size = 256,
                                 .local_memory_bytes = 1024,
                                 .max_allocation_bytes = 1 << 20};

static const Layer *convolution(void)
{
    static Layer layer;
    Error error;
    if (!layer.input_count)
        spec_parse("conv in=2x5x9x7 out=6 k=3 pad=1", &layer, &error);
    return &layer;
}

// Locals at the edges of the range.
static bool extreme_local(Scope *scope, size_t position, int64_t *value, Error *error)
{
    (void)scope, (void)error;
    *value = (const int64_t[]){INT64_MIN, INT64_MAX, -1}[position];
    return true;
}

// Returns whether the text has a value.
static bool evaluate(const char *text, int64_t *value, bool *too_large)
{
    static const char *const locals[] = {"lo", "hi", "n"};
    static const Names names = NAMES("value", locals);
    Error error;
    Scope scope = {convolution(), &small_gpu, extreme_local};
    Expression *expression = expression_parse(text, &names, too_large, &error);
    if (!expression)
        return false;
    Text values = {0};
    expression_append_values(expression, &scope, &names, &values);
    text_free(&values);
    bool ok = expression_evaluate(expression, &scope, value, &error);
    expression_free(expression);
    return ok;
}

// An expression keeps its value as a part of another.
void fuzz_expression(const Text *input)
{
    int64_t value, again;
    bool too_large;
    if (!evaluate(text_view(input), &value, &too_large))
        return;
    char *larger = xasprintf("0 ? 1 / 0 : ~min(int(%s), hi)", text_view(input));
    bool has_value = evaluate(larger, &again, &too_large);
    assert(has_value ? again == ~value : too_large);
    free(larger);
}

// A configuration survives as an index, and as a cache record holds it.
static void check_config(const Kernel *kernel, const Config *config)
{
    Error error;
    Config indexed = config_at(kernel, config_index(kernel, config)), stored = {0};
    cJSON *json = config_to_json(kernel, config);
    bool applies = config_apply_json(kernel, json, &stored, &error);
    assert(applies && memcmp(&stored, config, sizeof stored) == 0);
    assert(memcmp(&indexed, config, sizeof indexed) == 0);
    cJSON_Delete(json);
    free(config_describe(kernel, config));
}

// Explaining and choosing agree.
static void cache_check(const Kernel *kernel, const Device *device)
{
    Error error;
    const Layer *layer = convolution();
    Verdict verdict = verdict_of(kernel, layer, device);
    const Config *config = &verdict.default_config;
    assert(verdict.usable == verdict_usable(kernel, layer, device, NULL));
    assert(verdict.usable == (verdict.reasons.count == 0));
    assert(!verdict.usable || verdict_config_fits(kernel, layer, device, config, NULL));
    Plan plan;
    if (verdict.usable && plan_make(kernel, layer, device, config, &plan, &error))
        plan_free(&plan);
    check_config(kernel, config);
    verdict_free(&verdict);
}

// What follows a NUL is the kernel's source.
void fuzz_manifest(const Text *input)
{
    Error error;
    Text source = {0};
    size_t length = strlen(text_view(input));
    if (length < input->length)
        text_append_bytes(&source, input->data + length + 1, input->length - length - 1);
    fuzz_save("kernel.cl", &source);
    text_free(&source);
    Kernel *kernel = manifest_parse(text_view(input), "kernel.json", false, &error);
    if (!kernel)
        return;
    cache_check(kernel, &small_gpu);
    Config last = config_at(kernel, config_count(kernel) - 1);
    check_config(kernel, &last);
    kernel_free(kernel);
}

// A saved profile reads back as the same device.
void fuzz_profile(const Text *input)
{
    static Kernel *kernel;
    Error error;
    if (!kernel)
        kernel = manifest_load("kernels/conv/conv_few_features.json", true, &error);
    Device *device = device_parse_profile(text_view(input), "profile", &error);
    if (!device)
        return;
    cache_check(kernel, device);
    cJSON *saved = device_to_json(device);
    char *text = cJSON_Print(saved);
    Device *again = device_parse_profile(text, "saved", &error);
    assert(again && again->capabilities == device->capabilities);
    cJSON *saved_again = device_to_json(again);
    assert(cJSON_Compare(saved, saved_again, true));
    cJSON_Delete(saved_again);
    cJSON_Delete(saved);
    free(text);
    device_free(again);
    device_free(device);
}
