#include "model/coverage.h"

#include "base/number.h"
#include "model/plan/form.h"
#include "select/intel_entries.h"

typedef struct {
    Layout input, output;
} LayoutPair;

// The likeliest first.
static const LayoutPair layouts_4d[] = {
    {LAYOUT_BFYX, LAYOUT_BFYX}, {LAYOUT_FSV16, LAYOUT_FSV16}, {LAYOUT_BFYX, LAYOUT_FSV16},
    {LAYOUT_BYXF, LAYOUT_BYXF}, {LAYOUT_YXFB, LAYOUT_YXFB},
};
static const LayoutPair layouts_2d[] = {{LAYOUT_BF, LAYOUT_BF}, {LAYOUT_FB, LAYOUT_FB}};

// A guess is a set of these.
enum { PADDED_INPUT = 1, PADDED_OUTPUT = 2, NO_ACTIVATION = 4, NO_BIAS = 8, GUESS_COUNT = 16 };

CacheCoverage coverage_new(const Cache *cache, CacheReader reader, int64_t units,
                           const Network *network)
{
    Window *paddings = xcalloc(network->flows.count + 1, sizeof *paddings);
    vector_each (step, &network->steps) {
        if (!layer_is_convolution(&step->layer))
            continue;
        const Window *window = &step->layer.window;
        Window *most = &paddings[step->inputs[0]];
        most->pad_before.y = max_i64(most->pad_before.y, window->pad_before.y);
        most->pad_before.x = max_i64(most->pad_before.x, window->pad_before.x);
        most->pad_after.y = max_i64(most->pad_after.y, window->pad_after.y);
        most->pad_after.x = max_i64(most->pad_after.x, window->pad_after.x);
    }
    return (CacheCoverage){cache, reader, units, network, paddings};
}

// Pads the tensor for every convolution that reads the flow. Returns whether any needs that.
static bool pad_for_readers(const CacheCoverage *coverage, int flow, Tensor *tensor)
{
    const Window *window = &coverage->paddings[flow];
    tensor->before[AXIS_Y] = max_i64(tensor->before[AXIS_Y], window->pad_before.y);
    tensor->before[AXIS_X] = max_i64(tensor->before[AXIS_X], window->pad_before.x);
    tensor->after[AXIS_Y] = max_i64(tensor->after[AXIS_Y], window->pad_after.y);
    tensor->after[AXIS_X] = max_i64(tensor->after[AXIS_X], window->pad_after.x);
    return tensor_padded(tensor);
}

// Returns false when some part of the guess changes nothing, so that another guess gives the layer.
static bool make_guess(const CacheCoverage *coverage, const Step *step, LayoutPair layouts,
                       int guess, Layer *layer)
{
    *layer = step->layer;
    layer->inputs[0].layout = layouts.input;
    if (layer->kind != KIND_FC) {
        // Their keys know no second input.
        layer->kind = KIND_CONV;
        layer->mode = MODE_NONE;
        layer->input_count = 1;
        layer->output.layout = layouts.output;
    } else {
        bool batch_inside = layouts.output == LAYOUT_FB || layouts.output == LAYOUT_YXFB;
        layer->output.layout = batch_inside ? LAYOUT_FB : LAYOUT_BF;
    }
    if (guess & NO_ACTIVATION)
        layer->activation = (Activation){ACT_NONE};
    if (guess & NO_BIAS)
        layer->bias = BIAS_NONE;
    return (!(guess & PADDED_INPUT) ||
            pad_for_readers(coverage, step->inputs[0], &layer->inputs[0])) &&
           (!(guess & PADDED_OUTPUT) || pad_for_readers(coverage, step->output, &layer->output)) &&
           (!(guess & NO_ACTIVATION) || step->layer.activation.function != ACT_NONE) &&
           (!(guess & NO_BIAS) || step->layer.bias != BIAS_NONE);
}

static void describe_guess(const Step *step, const Layer *layer, int guess, Strings *assumptions)
{
    SCOPED char *input = form_describe(&layer->inputs[0]), *output = form_describe(&layer->output);
    strings_printf(assumptions, "input %s", input);
    strings_printf(assumptions, "output %s", output);
    if (step->layer.kind == KIND_CONV_ELTWISE)
        strings_add(assumptions, "the residual is not in the key");
    if (guess & NO_ACTIVATION)
        strings_add(assumptions, "the activation is not fused");
    if (guess & NO_BIAS)
        strings_add(assumptions, "the bias is not fused");
}

static CoverageMatch describe_match(const CacheCoverage *coverage, const Step *step,
                                    const Layer *layer, int guess, const LookupStep *found)
{
    Strings assumptions = {0};
    describe_guess(step, layer, guess, &assumptions);
    if (strtoll(found->units, NULL, 10) != coverage->units)
        strings_printf(&assumptions, "the fallback section %s", found->units);
    if (found->key_variant != KEY_VARIANT_CURRENT)
        strings_add(&assumptions, key_variant_remark(found->key_variant));
    return (CoverageMatch){*layer, xstrdup(found->units), xstrdup(found->key), found->entry,
                           assumptions};
}

CoverageMatches coverage_find(const CacheCoverage *coverage, const Step *step)
{
    CoverageMatches matches = {0};
    bool flat = step->layer.inputs[0].rank == 2;
    const LayoutPair *layouts = flat ? layouts_2d : layouts_4d;
    SCOPED_STRINGS Strings seen = {0};
    for (size_t i = 0; i < (flat ? COUNT_OF(layouts_2d) : COUNT_OF(layouts_4d)); i++) {
        for (int guess = 0; guess < GUESS_COUNT; guess++) {
            Layer layer;
            if (!make_guess(coverage, step, layouts[i], guess, &layer) ||
                (coverage->reader == READER_OPENVINO && intel_never_reads(&layer, NULL)))
                continue;
            SCOPED_WITH(lookup_free)
            Lookup lookup =
                lookup_layer(coverage->cache, coverage->reader, &layer, coverage->units);
            if (lookup.winner && !strings_contain(&seen, lookup.winner->key)) {
                strings_add(&seen, lookup.winner->key);
                vector_push(&matches, describe_match(coverage, step, &layer, guess, lookup.winner));
            }
        }
    }
    return matches;
}

void coverage_matches_free(CoverageMatches *matches)
{
    vector_each (match, matches) {
        free(match->units);
        free(match->key);
        strings_free(&match->assumptions);
    }
    vector_free(matches);
}
