// The plugin's items, and what may be tried on each.
#include "base/number.h"
#include "openvino/kernel_source.h"
#include "tune/targets/openvino/plugin_internal.h"

#include <math.h>
#include <string.h>

// A reference kernel is seldom within this logarithm of the best.
#define REFERENCE_PENALTY 2.0

static size_t count_rows(const void *owner)
{
    return ((const PluginTuning *)owner)->layers.count;
}

static double element_count(const OvTensor *tensor)
{
    double count = 1;
    for (int i = 0; i < tensor->rank; i++)
        count *= (double)max_i64(tensor->size[i], 1);
    return count;
}

static void describe_item(TargetItem *item)
{
    const OvLayer *layer = ((const PluginTuning *)item->owner)->layers.items[item->row];
    SCOPED char *input = openvino_tensor_text(&layer->input);
    SCOPED char *output = openvino_tensor_text(&layer->output);
    item->name = xstrdup(layer->name);
    item->key = xstrdup(layer->key);
    item->family = strcmp(layer->kind, "CONVOLUTION") != 0;
    item->summary = xasprintf("%s %s -> %s", item->family ? "fc" : "conv", strrchr(input, ' ') + 1,
                              strrchr(output, ' ') + 1);
    // Not its time, on which the machines of two shards would disagree.
    item->size = element_count(&layer->input) + element_count(&layer->output);
    item->traits =
        (Traits){{log2(element_count(&layer->input)), log2(element_count(&layer->output)),
                  log2((double)max_i64(layer->output.size[0], 1))}};
}

// Whether probing has shown that the index gives a refusal, or nothing new.
static bool is_known_repeat(const PluginKernel *kernel, const OvLayer *layer, int64_t index)
{
    vector_each (config, &kernel->known->configs)
        if (config->index == index)
            return strcmp(kernel->kernel.name, layer->kernel) == 0 &&
                   strcmp(config->config, layer->config) == 0;
    return kernel->known->complete || index < kernel->known->probed;
}

static bool config_fits(const TargetItem *item, const TuneConfig *config)
{
    const PluginTuning *tuning = item->owner;
    const PluginItem *state = item->state;
    const PluginKernel *kernel = config->kernel->handle;
    if (tune_config_equal(config, &item->baseline))
        return true;
    return !kernel->only_baseline && plugin_config_exists(config) &&
           !(kernel->known && is_known_repeat(kernel, state->layer, tune_config_index(config))) &&
           !plugin_kernel_is_broken(tuning, config->kernel->name) &&
           plugin_config_passes(config, &tuning->config_filters);
}

static void add_space(TargetItem *item, const char *name, const OvKeyCandidates *of_key)
{
    const PluginTuning *tuning = item->owner;
    PluginItem *state = item->state;
    const OvLayer *layer = state->layer;
    bool runs = strcmp(name, layer->kernel) == 0;
    bool wanted = !tuning->kernels.count || strings_match(&tuning->kernels, name);
    if (target_find_space(item, name) || (!runs && !wanted))
        return;
    int64_t index =
        runs && layer->entry.state == OV_ENTRY_OBEYED ? max_i64(layer->entry.index, -1) : -1;
    PluginKernel *kernel = plugin_kernel_new(
        name, tuning, of_key ? openvino_candidate_named(of_key, name) : NULL, index);
    kernel->only_baseline = !wanted;
    vector_push(&state->kernels, kernel);
    KernelSpace *space = target_add_space(item, &kernel->kernel);
    for (size_t i = 0; kernel->odd_index < 0 && i < kernel->kernel.tunables.count; i++)
        space->space.dimensions[FIRST_TUNABLE_DIMENSION + i].allowed.count--;
    TuneConfig start = {&kernel->kernel, item->variants};
    plugin_config_set_index(&start, index);
    space->start = tune_config_point(&start);
    space->prior_penalty = !runs && text_ends_with(name, "_ref") ? REFERENCE_PENALTY : 0;
    // As the stored best, it is only replaced by what beats it in a comparison.
    if (runs)
        item->stored[0].config = item->baseline = start;
}

static double flops_of(const OvLayer *layer)
{
    static const char *const factors[] = {"IFM_NUM", "SIZE_X", "SIZE_Y", "SIZE_Z"};
    double flops = 2 * element_count(&layer->output);
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        const char *value = macros_find(&layer->macros, "FILTER_%s", factors[i]);
        flops *= value ? strtod(value, NULL) : 1;
    }
    return flops;
}

static void add_spaces(TargetItem *item)
{
    const PluginTuning *tuning = item->owner;
    const OvLayer *layer = tuning->layers.items[item->row];
    PluginItem *state = item->state = xcalloc(1, sizeof *state);
    state->layer = layer;
    SCOPED char *input = openvino_tensor_text(&layer->input);
    const char *layout = strchr(input, ' ') + 1;
    target_add_variant(item, xstrdup(layer->key), xstrndup(layout, strcspn(layout, " ")))->flops =
        flops_of(layer);
    const OvKeyCandidates *of_key = openvino_candidates_of(tuning->candidates, layer);
    add_space(item, layer->kernel, of_key);
    if (of_key)
        vector_each (candidate, &of_key->candidates)
            add_space(item, candidate->kernel, of_key);
    else
        vector_each (name, &tuning->unprobed[item->family])
            add_space(item, *name, NULL);
    char units[24];
    const CacheEntry *entry = cache_find(tuning->cache, plugin_address(tuning, layer, units));
    if (entry && entry->extended && !tuning->overwrite)
        item->skip_reason =
            xstrdup("its entry has records or a pin, which only --overwrite replaces");
}

static void free_item(TargetItem *item)
{
    SCOPED PluginItem *state = item->state;
    if (!state)
        return;
    vector_each (kernel, &state->kernels) {
        tunable_list_free(&(*kernel)->kernel.tunables);
        free(*kernel);
    }
    vector_each (seen, &state->seen)
        free(seen->signature);
    vector_free(&state->kernels);
    vector_free(&state->seen);
}

// One worker: a compile holds the device throughout, since the plugin runs kernels while it
// compiles.
const TuneTarget plugin_target = {
    .noun = "layer",
    .largest_batch = SIZE_MAX,
    .most_workers = 1,
    .trials_per_challenge = 20,
    .row_count = count_rows,
    .key = describe_item,
    .spaces = add_spaces,
    .evaluate = plugin_evaluate,
    .store_best = plugin_store_best,
    .fits = config_fits,
    .free_item = free_item,
};
