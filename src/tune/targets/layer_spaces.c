// Which of the catalog's kernels compete for a layer, and on which of its variants.
#include "layer/spec.h"
#include "layer/variants.h"
#include "tune/targets/layers_internal.h"

// Each step down in priority is presumed to cost this much, as a logarithm of time.
#define PENALTY_PER_PRIORITY 0.3
// Kernels this far down are made for other devices, or to be right rather than fast.
#define LOW_PRIORITY_PENALTY 2.0

enum { LOW_PRIORITY = 8 };

// Allows the variants that the kernel can take, and starts from its default on the one where it has
// the best priority. Returns whether there is any.
static bool allow_variants(const TargetItem *item, KernelSpace *space)
{
    const Kernel *kernel = space->kernel->handle;
    Dimension *dimension = &space->space.dimensions[VARIANT_DIMENSION];
    dimension->allowed.count = 0;
    for (size_t i = 0; i < item->variant_count; i++) {
        const Layer *variant = item->variants[i].handle;
        if (!verdict_usable(kernel, variant, item->device, NULL))
            continue;
        Verdict verdict = verdict_of(kernel, variant, item->device);
        if (dimension->allowed.count == 0 || verdict.priority < space->priority) {
            TuneConfig usual = item_config(item, kernel, variant, &verdict.default_config);
            space->priority = verdict.priority;
            space->start = tune_config_point(&usual);
        }
        vector_push(&dimension->allowed, item->variants[i].code);
        verdict_free(&verdict);
    }
    return dimension->allowed.count > 0;
}

static void add_space(TargetItem *item, const TuneKernel *described)
{
    const LayerTuning *tuning = item->owner;
    const Kernel *kernel = described->handle;
    KernelSpace *space = target_add_space(item, described);
    space->named = strings_contain(&tuning->kernels, kernel->name);
    space->last_resort =
        !kernel->tuning && !space->named && !strings_contain(&tuning->forced, kernel->name);
    if (!allow_variants(item, space) ||
        !config_filters_shape_space(&tuning->config_filters, kernel, &space->space)) {
        space_free(&space->space);
        item->spaces.count--;
    }
}

static bool outranks(const KernelSpace *a, const KernelSpace *b)
{
    return a->last_resort != b->last_resort ? b->last_resort : a->priority < b->priority;
}

// Whoever wrote a kernel or named it wants to see it tried, whatever its priority.
static void set_prior_penalties(TargetItem *item)
{
    const KernelSpace *first = item->spaces.items;
    vector_each (space, &item->spaces)
        first = outranks(space, first) ? space : first;
    vector_each (space, &item->spaces) {
        const Kernel *kernel = space->kernel->handle;
        int behind = space->priority - first->priority;
        if (!kernel->embedded || space->named)
            space->prior_penalty = 0;
        else if (space->priority >= LOW_PRIORITY && first->priority < LOW_PRIORITY)
            space->prior_penalty = LOW_PRIORITY_PENALTY;
        else
            space->prior_penalty = PENALTY_PER_PRIORITY * (behind > 0 ? behind : 0);
    }
}

static char *why_no_space(const LayerTuning *tuning)
{
    Error error;
    if (!candidates_can_run(tuning->catalog, &error))
        return xstrdup(error.message);
    return xasprintf("no kernel%s can run it; `explain` says why",
                     tuning->config_filters.count ? " with the values of --config"
                     : tuning->kernels.count      ? " that --kernel matches"
                                                  : "");
}

void layer_spaces(TargetItem *item)
{
    const LayerTuning *tuning = item->owner;
    const Layer *layer = &item_layer(item)->layer;
    Variants *variants = item->state = xmalloc(sizeof *variants);
    variants_of(layer, variants);
    for (const Layer *each = variants->items; each < variants->items + variants->count; each++) {
        TuneVariant *variant = target_add_variant(item, spec_format(each), variant_label(each));
        variant->code = variant_code(each);
        variant->flops = layer_flops(each);
        variant->handle = each;
    }

    Selector lists = item_selector(item);
    vector_each (described, &tuning->tune_kernels) {
        const Kernel *kernel = described->handle;
        if (kernel->source && kernel->kinds & BIT(layer->kind) &&
            selector_allows(&lists, kernel, layer) &&
            (!tuning->kernels.count || strings_match(&tuning->kernels, kernel->name)))
            add_space(item, described);
    }
    set_prior_penalties(item);
    if (item->spaces.count == 0)
        item->failure = why_no_space(tuning);
}
