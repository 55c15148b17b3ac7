// Each probe builds a program, so the order is what removes most with the fewest probes: whole
// stretches of params first, and then each size by bisection.
#include "check/sampler.h"

#include "base/map.h"
#include "layer/kind.h"
#include "layer/spec.h"
#include "select/verdict.h"

#include <string.h>

typedef struct {
    TestCase *failing;
    const Kernel *kernel;
    const Device *device;
    Probe probe;
    void *context;
    Map probed; // the specs of the layers that have been run
    bool stopped;
} Shrinking;

static bool make_case(const Shrinking *shrinking, const CaseParams *case_params, TestCase *test)
{
    *test = (TestCase){*case_params, .config = shrinking->failing->config};
    if (test_case_complete(test, shrinking->kernel, shrinking->device))
        return true;
    return case_params_make_layer(case_params, &test->layer) &&
           verdict_usable(shrinking->kernel, &test->layer, shrinking->device, &test->config) &&
           test_case_complete(test, shrinking->kernel, shrinking->device);
}

// Keeps the parameters if their case still fails.
static bool try_case_params(Shrinking *shrinking, const CaseParams *case_params)
{
    TestCase test;
    if (shrinking->stopped || !make_case(shrinking, case_params, &test))
        return false;
    SCOPED char *spec = spec_format(&test.layer),
                *current = spec_format(&shrinking->failing->layer);
    if (strcmp(spec, current) == 0) { // The params that changed play no part in this layer.
        shrinking->failing->case_params = *case_params;
        return true;
    }
    if (!map_add(&shrinking->probed, spec, NULL))
        return false;
    ProbeResult result = shrinking->probe(&test, shrinking->context);
    shrinking->stopped = result == PROBE_STOP;
    if (result == PROBE_FAILS)
        *shrinking->failing = test;
    return result == PROBE_FAILS;
}

// Zeroes the params from `first` to before `end` at once or, failing that, half by half.
static void clear_params(Shrinking *shrinking, int first, int end)
{
    CaseParams case_params = shrinking->failing->case_params;
    memset(case_params.params + first, 0, (size_t)(end - first) * sizeof *case_params.params);
    if (try_case_params(shrinking, &case_params) || end - first == 1)
        return;
    clear_params(shrinking, first, (first + end) / 2);
    clear_params(shrinking, (first + end) / 2, end);
}

// Among the smaller values that the kernel claims, tries the smallest, and then bisects.
static void lower_case_param(Shrinking *shrinking, CaseParam case_param)
{
    CaseParams case_params = shrinking->failing->case_params;
    SCOPED VECTOR(int64_t) values = {0};
    for (int64_t value = 0; value < shrinking->failing->case_params.params[case_param]; value++) {
        TestCase test;
        case_params.params[case_param] = value;
        if (make_case(shrinking, &case_params, &test))
            vector_push(&values, value);
        value += value / 64;
    }
    size_t low = 0, high = values.count;
    for (size_t next = 0; low < high; next = (low + high) / 2) {
        case_params.params[case_param] = values.items[next];
        if (try_case_params(shrinking, &case_params))
            high = next;
        else
            low = next + 1;
    }
}

// Tries the same output from a 1x1 window, and then from the same window without a pad.
static void trade_window_for_plane(Shrinking *shrinking)
{
    const Layer *layer = &shrinking->failing->layer;
    if (!kind_of(layer)->windowed)
        return;
    CaseParams pointwise = shrinking->failing->case_params, unpadded = pointwise;
    for (int i = 0; i < 2; i++) {
        int64_t *params = pointwise.params + i;
        params[CASE_PARAM_PLANE] = layer->output.size[AXIS_Y + i] - 1;
        params[CASE_PARAM_WINDOW] = params[CASE_PARAM_STRIDE] = params[CASE_PARAM_DILATION] = 0;
        params[CASE_PARAM_PAD] = params[CASE_PARAM_PAD + 2] = 0;
        params = unpadded.params + i;
        params[CASE_PARAM_PLANE] = layer->inputs[0].size[AXIS_Y + i] - 1 + params[CASE_PARAM_PAD] +
                                   params[CASE_PARAM_PAD + 2];
        params[CASE_PARAM_PAD] = params[CASE_PARAM_PAD + 2] = 0;
    }
    if (!try_case_params(shrinking, &pointwise))
        try_case_params(shrinking, &unpadded);
}

static void trade_groups_for_features(Shrinking *shrinking)
{
    const Layer *layer = &shrinking->failing->layer;
    if (layer_total_groups(layer) == 1)
        return;
    CaseParams case_params = shrinking->failing->case_params;
    case_params.params[CASE_PARAM_GROUPS] = case_params.params[CASE_PARAM_SPLIT] = 0;
    case_params.params[CASE_PARAM_FEATURES] = layer->inputs[0].size[AXIS_F] - 1;
    case_params.params[CASE_PARAM_OUTPUT_FEATURES] = layer->output.size[AXIS_F] - 1;
    try_case_params(shrinking, &case_params);
}

static void shrink_once(Shrinking *shrinking)
{
    clear_params(shrinking, CASE_PARAM_EXTRA, CASE_PARAM_COUNT);
    clear_params(shrinking, CASE_PARAM_KIND, CASE_PARAM_FIRST_SIZE);
    // Otherwise a pad or groups may stay only because they make some size large enough.
    trade_window_for_plane(shrinking);
    trade_groups_for_features(shrinking);
    clear_params(shrinking, CASE_PARAM_FIRST_SIZE, CASE_PARAM_EXTRA);
    for (CaseParam case_param = CASE_PARAM_FIRST_SIZE;
         case_param < CASE_PARAM_COUNT && !shrinking->stopped; case_param++)
        lower_case_param(shrinking, case_param);
}

void shrink_case(TestCase *test, const Kernel *kernel, const Device *device, Probe probe,
                 void *context)
{
    Shrinking shrinking = {test, kernel, device, probe, context};
    CaseParams before;
    do {
        before = test->case_params;
        shrink_once(&shrinking);
    } while (!shrinking.stopped && memcmp(&before, &test->case_params, sizeof before) != 0);
    map_free(&shrinking.probed);
}
