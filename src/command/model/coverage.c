#include "command/model/coverage.h"

#include "base/number.h"
#include "cache/format/lookup.h"
#include "command/model/describe.h"
#include "context/caches.h"
#include "layer/spec.h"
#include "model/plan/form.h"

typedef struct {
    const Cache *cache;
    CacheReader reader;
    int64_t units;
    const Network *network;
    Window *paddings; // for each flow, the most that the convolutions that read it have
} Survey;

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

// The caller frees `paddings`.
static Survey survey_of(const Cache *cache, CacheReader reader, int64_t units,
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
    return (Survey){cache, reader, units, network, paddings};
}

// Pads the tensor for every convolution that reads the flow. Returns whether any needs that.
static bool pad_for_readers(const Survey *survey, int flow, Tensor *tensor)
{
    const Window *window = &survey->paddings[flow];
    tensor->before[AXIS_Y] = max_i64(tensor->before[AXIS_Y], window->pad_before.y);
    tensor->before[AXIS_X] = max_i64(tensor->before[AXIS_X], window->pad_before.x);
    tensor->after[AXIS_Y] = max_i64(tensor->after[AXIS_Y], window->pad_after.y);
    tensor->after[AXIS_X] = max_i64(tensor->after[AXIS_X], window->pad_after.x);
    return tensor_padded(tensor);
}

// Returns false when some part of the guess changes nothing, so that another guess gives the layer.
static bool make_guess(const Survey *survey, const Step *step, LayoutPair layouts, int guess,
                       Layer *layer)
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
            pad_for_readers(survey, step->inputs[0], &layer->inputs[0])) &&
           (!(guess & PADDED_OUTPUT) || pad_for_readers(survey, step->output, &layer->output)) &&
           (!(guess & NO_ACTIVATION) || step->layer.activation.function != ACT_NONE) &&
           (!(guess & NO_BIAS) || step->layer.bias != BIAS_NONE);
}

static void describe_guess(const Step *step, const Layer *layer, int guess, Strings *assumptions)
{
    char *input = form_describe(&layer->inputs[0]), *output = form_describe(&layer->output);
    strings_printf(assumptions, "input %s", input);
    strings_printf(assumptions, "output %s", output);
    free(input);
    free(output);
    if (step->layer.kind == KIND_CONV_ELTWISE)
        strings_add(assumptions, "the residual is not in the key");
    if (guess & NO_ACTIVATION)
        strings_add(assumptions, "the activation is not fused");
    if (guess & NO_BIAS)
        strings_add(assumptions, "the bias is not fused");
}

static void describe_match(const Survey *survey, const Step *step, const Layer *layer, int guess,
                           const LookupStep *found, cJSON *match)
{
    Strings assumptions = {0};
    describe_guess(step, layer, guess, &assumptions);
    if (strtoll(found->units, NULL, 10) != survey->units)
        strings_printf(&assumptions, "the fallback section %s", found->units);
    if (found->key_variant != KEY_VARIANT_CURRENT)
        strings_add(&assumptions, key_variant_remark(found->key_variant));
    json_add_owned(match, "layer", spec_format(layer));
    json_add_string(match, "units", found->units);
    json_add_string(match, "key", found->key);
    json_add_string(match, "kernel", found->entry->kernel);
    json_add_integer(match, "index", found->entry->index);
    json_add_strings(match, "assumptions", &assumptions);
    strings_free(&assumptions);
}

static void find_matches(const Survey *survey, const Step *step, cJSON *matches)
{
    bool flat = step->layer.inputs[0].rank == 2;
    const LayoutPair *layouts = flat ? layouts_2d : layouts_4d;
    Strings seen = {0};
    for (size_t i = 0; i < (flat ? COUNT_OF(layouts_2d) : COUNT_OF(layouts_4d)); i++) {
        for (int guess = 0; guess < GUESS_COUNT; guess++) {
            Layer layer;
            if (!make_guess(survey, step, layouts[i], guess, &layer))
                continue;
            Lookup lookup = lookup_layer(survey->cache, survey->reader, &layer, survey->units);
            if (lookup.winner && !strings_contain(&seen, lookup.winner->key)) {
                strings_add(&seen, lookup.winner->key);
                describe_match(survey, step, &layer, guess, lookup.winner,
                               json_append_object(matches));
            }
            lookup_free(&lookup);
        }
    }
    strings_free(&seen);
}

static void state_assumptions(cJSON *data)
{
    static const char *const assumptions[] = {
        "Layouts: bfyx, b_fs_yx_fsv16 (also from a bfyx input), byxf and yxfb; bf and fb in 2-D.",
        "Padding: a buffer has none, or just what the convolutions that read it need. Extra "
        "padding for one kernel's blocks, and a place inside a concatenation, are not tried.",
        "Fusion: batch normalisation is in the weights; the bias and the activation are fused or "
        "not.",
        "Only convolutions and fully connected layers have entries in Intel's caches.",
    };
    cJSON_AddItemToObject(data, "assumptions",
                          cJSON_CreateStringArray(assumptions, COUNT_OF(assumptions)));
}

void coverage_add_to_layers(const Network *network, const Selector *selector, Outcome *outcome)
{
    if (selector->catalog->id != CATALOG_CLDNN || !selector->cache)
        return;
    Survey survey = survey_of(selector->cache, lookup_native_reader(selector->cache),
                              selector->device->compute_units, network);
    int covered = 0, asked = 0;
    cJSON *row;
    cJSON_ArrayForEach (row, json_get(outcome->data, "layers")) {
        const Step *step = network_find_step(network, json_string(row, "name"));
        if (!step || !layer_has_weights(&step->layer))
            continue;
        cJSON *matches = cJSON_AddArrayToObject(row, "matches");
        find_matches(&survey, step, matches);
        covered += matches->child != NULL;
        asked++;
    }
    free(survey.paddings);
    state_assumptions(outcome->data);
    outcome_note(outcome,
                 "Each kernel here assumes the layout bfyx, byxf or b_fs_yx_fsv16, an input with "
                 "no padding or the filter's, and an output with no padding. With other likely "
                 "layouts, padding and fusion, %d of the %d layers with weights have an entry: "
                 "see 'model coverage'.",
                 covered, asked);
}

typedef struct {
    Survey survey;
    Model *model;
    Cache *cache;
} Coverage;

static void list_matches(Task *task, void *state, Outcome *outcome)
{
    const Survey *survey = &((Coverage *)state)->survey;
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    int64_t covered = 0;
    vector_each (step, &survey->network->steps) {
        if (!layer_has_weights(&step->layer) || task_cancelled(task))
            continue;
        cJSON *row = json_append_object(rows);
        json_add_string(row, "name", step->name);
        json_add_owned(row, "summary", spec_summary(&step->layer));
        cJSON *matches = cJSON_AddArrayToObject(row, "matches");
        find_matches(survey, step, matches);
        covered += matches->child != NULL;
    }
    json_add_integer(outcome->data, "covered", covered);
    json_add_integer(outcome->data, "units", survey->units);
    json_add_string(outcome->data, "reader", cache_reader_names.names[survey->reader]);
    state_assumptions(outcome->data);
}

static void release(void *state)
{
    Coverage *coverage = state;
    free(coverage->survey.paddings);
    model_release(coverage->model);
    cache_release(coverage->cache);
    free(coverage);
}

bool run_model_coverage(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    (void)invocation;
    const Device *device =
        require_model(workspace, error) ? context_device(workspace->context, error) : NULL;
    const Cache *cache = device ? open_caches_current(workspace->context, error) : NULL;
    if (!cache)
        return false;
    CacheReader reader = workspace->context->catalog_id == CATALOG_CLDNN
                             ? lookup_native_reader(cache)
                             : READER_TUNESCOPE;
    Coverage *coverage = xmalloc(sizeof *coverage);
    *coverage = (Coverage){
        survey_of(cache, reader, device->compute_units, &workspace->context->model->network),
        model_retain(workspace->context->model), cache_retain(cache)};
    job_query(outcome, list_matches, coverage, release);
    return true;
}
