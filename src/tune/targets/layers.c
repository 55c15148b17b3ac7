#include "tune/targets/layers_internal.h"

#include "base/clock.h"
#include "layer/spec.h"
#include "select/nearest.h"
#include "tune/bounded_call.h"
#include "tune/journal/line.h"
#include "tune/targets/manifest_kernel.h"

#include <assert.h>
#include <math.h>
#include <string.h>

// About as much arithmetic as a device does while it moves a byte.
#define FLOPS_PER_BYTE 10
#define TRIVIAL_LAYER "activation in=1x16"

static_assert((int)MAX_TUNABLES == MOST_TUNABLES && (int)MAX_VARIANTS <= MOST_VARIANTS,
              "the tuner must have room for a manifest's tunables and a layer's variants");

const NamedLayer *item_layer(const TargetItem *item)
{
    return &((const LayerTuning *)item->owner)->layers.items[item->row];
}

Traits traits_of_layer(const Layer *layer)
{
    const Tensor *input = &layer->inputs[0], *output = &layer->output;
    const Window *window = &layer->window;
    double groups = (double)layer_total_groups(layer);
    return (Traits){{
        log2((double)output->size[AXIS_B]),
        log2((double)output->size[AXIS_Y] * (double)output->size[AXIS_X]) / 2,
        log2((double)input->size[AXIS_F] / groups) / 2,
        log2((double)output->size[AXIS_F]) / 2,
        log2(fmax((double)(window->size.y * window->size.x), 1)),
        log2(fmax((double)(window->stride.y * window->stride.x), 1)) / 2,
        log2(groups),
        8 * (double)input->type,
    }};
}

uint16_t variant_code(const Layer *variant)
{
    unsigned layouts = variant->inputs[0].layout * LAYOUT_ANY + variant->output.layout;
    return (uint16_t)(layouts * 2 + tensor_padded(&variant->inputs[0]));
}

Selector item_selector(const TargetItem *item)
{
    const LayerTuning *tuning = item->owner;
    return (Selector){tuning->catalog, item->device, &tuning->forced, &tuning->denied};
}

TuneConfig item_config(const TargetItem *item, const Kernel *kernel, const Layer *like,
                       const Config *config)
{
    const LayerTuning *tuning = item->owner;
    TuneConfig found = {.variant = target_find_variant(item, variant_code(like))};
    vector_each (each, &tuning->tune_kernels)
        if (each->handle == kernel && kernel->source)
            found.kernel = each;
    memcpy(found.choice, config->choice, sizeof found.choice);
    return found.kernel && found.variant ? found : (TuneConfig){0};
}

Candidate candidate_of(const TuneConfig *config)
{
    Candidate candidate = {config->kernel->handle, config->variant->handle};
    memcpy(candidate.config.choice, config->choice, sizeof config->choice);
    return candidate;
}

static size_t row_count(const void *owner)
{
    return ((const LayerTuning *)owner)->layers.count;
}

static void set_key(TargetItem *item)
{
    const Layer *layer = &item_layer(item)->layer;
    item->name = xstrdup(item_layer(item)->name);
    item->key = spec_format(layer);
    item->summary = spec_summary(layer);
    item->size = layer_flops(layer) + FLOPS_PER_BYTE * layer_bytes_moved(layer);
    item->family = (int)layer->kind;
    item->traits = traits_of_layer(layer);
}

static void free_item(TargetItem *item)
{
    free(item->state);
}

static bool fits(const TargetItem *item, const TuneConfig *config)
{
    Candidate candidate = candidate_of(config);
    return verdict_config_fits(candidate.kernel, candidate.layer, item->device, &candidate.config,
                               NULL);
}

static bool candidate_is_default(const Candidate *candidate, const Device *device)
{
    Config usual;
    return verdict_usable(candidate->kernel, candidate->layer, device, &usual) &&
           memcmp(&usual, &candidate->config, sizeof usual) == 0;
}

static bool is_default(const TargetItem *item, const TuneConfig *config)
{
    Candidate candidate = candidate_of(config);
    return candidate_is_default(&candidate, item->device);
}

static bool is_known_wrong(const TargetItem *item, const TuneConfig *config)
{
    Candidate candidate = candidate_of(config);
    return candidate_was_found_wrong(&candidate, item->device);
}

typedef struct {
    const Layer *layer;
    SharedReference *reference;
    Error *error;
} ReferenceWork;

static void compute_reference(Task *task, void *context)
{
    ReferenceWork *work = context;
    work->reference =
        shared_reference_new(work->layer, REFERENCE_DEFAULT_SEED, &(Wait){task}, work->error);
}

static void *new_reference(const TrialBatch *batch, size_t *bytes, Error *error)
{
    ReferenceWork work = {&item_layer(batch->evaluations->item)->layer, .error = error};
    bounded_call(compute_reference, &work, &batch->wait);
    *bytes = work.reference ? work.reference->bytes : 0;
    return work.reference;
}

static void free_reference(void *reference)
{
    shared_reference_free(reference);
}

static bool evaluate(TrialBatch *batch, Error *error)
{
    Evaluation *only = batch->evaluations;
    Candidate candidate = candidate_of(&only->config);
    TrialContext context = {batch->worker, only->reference, batch->timeout_seconds, batch->wait};
    return candidate_try(&candidate, &context, only->effort, &only->result, error);
}

static bool device_works(const TrialBatch *batch)
{
    const LayerTuning *tuning = batch->owner;
    Layer layer;
    Error error;
    if (!spec_parse(TRIVIAL_LAYER, &layer, &error))
        return false;
    Choice choice =
        selector_choose(&(Selector){tuning->catalog, worker_device(batch->worker)}, &layer);
    SharedReference *reference =
        choice.kernel ? shared_reference_new(&layer, REFERENCE_DEFAULT_SEED, &batch->wait, &error)
                      : NULL;
    TrialContext context = {batch->worker, reference, batch->timeout_seconds, batch->wait};
    SCOPED_WITH(trial_result_free) TrialResult result = {0};
    bool passed = reference &&
                  candidate_try(&(Candidate){choice.kernel, &choice.layer, choice.config}, &context,
                                (Effort){0}, &result, &error) &&
                  result.status == TRIAL_OK;
    shared_reference_free(reference);
    return passed;
}

const TuneTarget layer_target = {
    .noun = "layer",
    .largest_batch = 1,
    .variant_codes = (size_t)LAYOUT_ANY * LAYOUT_ANY * 2,
    .notable_gain = NEAREST_LEAST_GAIN,
    .row_count = row_count,
    .key = set_key,
    .spaces = layer_spaces,
    .evaluate = evaluate,
    .store_best = layer_store_best,
    .launches = layer_launches,
    .load_best = layer_load_best,
    .fits = fits,
    .new_reference = new_reference,
    .free_reference = free_reference,
    .is_default = is_default,
    .is_known_wrong = is_known_wrong,
    .device_works = device_works,
    .free_item = free_item,
};

void layer_tuning_init(LayerTuning *tuning, const Catalog *catalog)
{
    *tuning = (LayerTuning){
        .request = {&layer_target, tuning, .seed = 1, .started = clock_now(),
                    .timeout_seconds = DEFAULT_LAUNCH_SECONDS},
        .catalog = catalog,
    };
    vector_each (kernel, &catalog->kernels)
        vector_push(&tuning->tune_kernels, tune_kernel_of(*kernel));
}

bool layer_tuning_check_sizes(const LayerTuning *tuning, Error *error)
{
    vector_each (group, &tuning->request.groups)
        vector_each (layer, &tuning->layers)
            if (!verdict_layer_fits(&layer->layer, group->devices.items[0], error))
                return error_prefix(error, "%s", layer->name);
    return true;
}

void layer_tuning_free(LayerTuning *tuning)
{
    vector_each (caches, &tuning->caches) {
        neighbours_free(caches->neighbours);
        cache_release(caches->cache);
        cache_release(caches->offline);
    }
    vector_each (kernel, &tuning->tune_kernels)
        tunable_list_free(&kernel->tunables);
    vector_free(&tuning->caches);
    vector_free(&tuning->tune_kernels);
    tune_request_free(&tuning->request);
    layer_list_free(&tuning->layers);
    layer_list_free(&tuning->untuned_variants);
    strings_free(&tuning->forced);
    strings_free(&tuning->denied);
    strings_free(&tuning->kernels);
    strings_free(&tuning->config_filters);
}

cJSON *layer_journal_line(const Candidate *candidate, const Device *device,
                          const TrialResult *result)
{
    TuneKernel kernel = tune_kernel_of(candidate->kernel);
    TuneVariant variant = {spec_format(candidate->layer)};
    TuneConfig config = {&kernel, &variant};
    memcpy(config.choice, candidate->config.choice, sizeof config.choice);
    cJSON *line = journal_line(
        &(JournalTrial){&config, device, candidate_is_default(candidate, device)}, result);
    tunable_list_free(&kernel.tunables);
    free(variant.key);
    return line;
}

TuneConfig layer_item_chosen(const TargetItem *item, const Selector *selector)
{
    Choice choice = selector_choose(selector, &item_layer(item)->layer);
    const Layer *variant = selector->planned ? &selector->planned->variant : &choice.layer;
    TuneConfig config =
        choice.kernel ? item_config(item, choice.kernel, variant, &choice.config) : (TuneConfig){0};
    return config.kernel && fits(item, &config) ? config : (TuneConfig){0};
}

void layer_add_journal_keys(const Layer *layer, Map *keys)
{
    Variants variants;
    variants_of(layer, &variants);
    for (size_t i = 0; i < variants.count; i++) {
        SCOPED char *spec = spec_format(&variants.items[i]);
        map_set(keys, spec, 0);
    }
}
