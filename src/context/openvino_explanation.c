#include "context/openvino_explanation.h"

#include "layer/identity.h"
#include "openvino/kernel_source.h"

#include <inttypes.h>
#include <string.h>

const OvLayer *compilation_find_layer_or_key(const OvCompilation *compilation, const char *argument,
                                             Error *error)
{
    const OvLayer *named = compilation_find_layer(compilation, argument, error);
    if (named)
        return named;
    vector_each (layer, &compilation->compiled->layers)
        if ((layer->key && strcmp(layer->key, argument) == 0) ||
            (layer->hash && strcmp(layer->hash, argument) == 0))
            return layer;
    return NULL;
}

Strings compilation_rows_with_same_key(const OvCompilation *compilation, const OvLayer *layer)
{
    Strings others = {0};
    vector_each (other, &compilation->compiled->layers)
        if (other != layer && layer->key && other->key && strcmp(other->key, layer->key) == 0)
            strings_add(&others, other->name);
    return others;
}

OvExplanation *openvino_explanation_new(Context *context, const char *row, Error *error)
{
    OvCompilation *compilation = context_compilation(context);
    const OvLayer *layer = compilation_find_layer_or_key(compilation, row, error);
    const Catalog *cldnn = layer ? context_catalog_by_id(context, CATALOG_CLDNN, error) : NULL;
    if (!cldnn)
        return NULL;
    const OvRequest *request = &compilation->request;
    OvExplanation *explanation = xmalloc(sizeof *explanation);
    *explanation =
        (OvExplanation){compilation_retain(compilation), layer, cldnn,
                        openvino_candidates_open(request->installation, request->device)};
    return explanation;
}

bool openvino_explanation_needs_probe(const OvExplanation *explanation)
{
    return explanation->layer->key &&
           !openvino_candidates_of(explanation->known, explanation->layer);
}

static Reasons reasons_of_2019(const OvExplanation *explanation, const char *name)
{
    const OvLayer *row = explanation->layer;
    const Kernel *kernel = catalog_find(explanation->cldnn, name);
    Layer layer;
    if (!kernel || !identity_parse_key(row->kind, row->key, &layer, IGNORE_ERROR))
        return (Reasons){0};
    const char *bias = macros_find(&row->macros, "BIAS_TERM");
    layer.bias = bias && strcmp(bias, "0") != 0 ? BIAS_PER_FEATURE : BIAS_NONE;
    return verdict_of(kernel, &layer, explanation->compilation->request.device).reasons;
}

static size_t distance(const OvVerdict *verdict)
{
    return verdict->usable ? 0 : verdict->reasons.count ? verdict->reasons.count : SIZE_MAX;
}

static int by_distance(const void *first, const void *second)
{
    const OvVerdict *a = first, *b = second;
    return distance(a) == distance(b)  ? strcmp(a->kernel, b->kernel)
           : distance(a) < distance(b) ? -1
                                       : 1;
}

static void add_verdicts(OvExplanation *explanation)
{
    const char *running = explanation->layer->kernel;
    const OvKeyCandidates *probed = openvino_candidates_of(explanation->known, explanation->layer);
    vector_push(&explanation->verdicts,
                (OvVerdict){running, true, openvino_candidate_named(probed, running)});
    vector_each (name, &explanation->kernels) {
        const OvCandidate *candidate = openvino_candidate_named(probed, *name);
        if (probed && strcmp(*name, running) != 0)
            vector_push(
                &explanation->verdicts,
                (OvVerdict){*name, candidate != NULL, candidate,
                            candidate ? (Reasons){0} : reasons_of_2019(explanation, *name)});
    }
    qsort(explanation->verdicts.items + 1, explanation->verdicts.count - 1, sizeof(OvVerdict),
          by_distance);
}

static const OvVerdict *find_verdict(const OvExplanation *explanation, const char *kernel)
{
    vector_each (verdict, &explanation->verdicts)
        if (strcmp(verdict->kernel, kernel) == 0)
            return verdict;
    return NULL;
}

static char *why_ignored(const OvExplanation *explanation)
{
    const OvRequest *request = &explanation->compilation->request;
    const OvEntry *entry = &explanation->layer->entry;
    if (cache_has_bom(request->cache))
        return xstrdup("the file starts with a byte-order mark, which makes it an empty one");
    if (!entry->kernel)
        return xstrdup("it isn't [\"kernel\", index]");
    const OvVerdict *verdict = find_verdict(explanation, entry->kernel);
    if (verdict && verdict->usable)
        return xasprintf("%s accepts the layer, but not with index %" PRId64, entry->kernel,
                         entry->index);
    if (verdict)
        return xasprintf("%s refuses the layer", entry->kernel);
    if (strings_contain(&explanation->kernels, entry->kernel))
        return xasprintf("%s refuses the layer, or that index", entry->kernel);
    return xasprintf("OpenVINO %s has no kernel %s for such layers", request->installation->version,
                     entry->kernel);
}

static char *why_chosen(const OvExplanation *explanation)
{
    const OvLayer *layer = explanation->layer;
    const OvCandidate *running = explanation->verdicts.items[0].candidate;
    if (!layer->key)
        return openvino_why_no_lookup(layer);
    if (layer->entry.state == OV_ENTRY_NONE)
        return xasprintf("neither the device's section nor the fallback, " FALLBACK_SECTION
                         ", has an entry for its key%s, so the plugin takes its own first choice",
                         layer->hash ? " or its hash" : "");
    if (layer->entry.state == OV_ENTRY_OBEYED) {
        bool is_default = layer->entry.index >= 0 && running &&
                          strcmp(running->configs.items[0].config, layer->config) == 0;
        return xasprintf("the entry is obeyed, since its kernel accepts the layer%s",
                         is_default ? "; its index gives the same configuration as -1" : "");
    }
    SCOPED char *reason = why_ignored(explanation);
    return xasprintf(
        "the entry is silently ignored: %s. The plugin looks no further, and takes its "
        "own first choice",
        reason);
}

bool openvino_explanation_run(OvExplanation *explanation, bool probes, Task *task, Error *error)
{
    const OvCompilation *compilation = explanation->compilation;
    const OvLayer *layer = explanation->layer;
    if (layer->key && !openvino_kernel_names(compilation->request.installation, layer->kind,
                                             &explanation->kernels, error))
        return false;
    if (probes && openvino_explanation_needs_probe(explanation) &&
        !openvino_probe_kernels(explanation->known, &compilation->request, compilation->compiled,
                                &(Wait){task}, error))
        return false;
    add_verdicts(explanation);
    explanation->why = why_chosen(explanation);
    return true;
}

const OvVerdict *openvino_explanation_configs(OvExplanation *explanation, const char *kernel,
                                              int64_t end, Task *task, Error *error)
{
    const OvCompilation *compilation = explanation->compilation;
    const OvLayer *layer = explanation->layer;
    bool runs = strcmp(kernel, layer->kernel) == 0;
    if ((!runs && !openvino_require_kernel(compilation->request.installation, kernel, error)) ||
        !openvino_probe_configs(explanation->known, &compilation->request, compilation->compiled,
                                layer, kernel, end, &(Wait){task}, error) ||
        !openvino_explanation_run(explanation, false, task, error))
        return NULL;
    const OvVerdict *verdict = find_verdict(explanation, kernel);
    if (!verdict)
        error_set(error, ERROR_USAGE, "%s is a kernel for another kind of layer than %s", kernel,
                  layer->name);
    return verdict;
}

void openvino_explanation_free(OvExplanation *explanation)
{
    vector_each (verdict, &explanation->verdicts)
        reasons_free(&verdict->reasons);
    vector_free(&explanation->verdicts);
    strings_free(&explanation->kernels);
    openvino_candidates_free(explanation->known);
    compilation_release(explanation->compilation);
    free(explanation->why);
    free(explanation);
}

char *openvino_why_no_lookup(const OvLayer *layer)
{
    const char *reason = openvino_cache_use_reason(layer->cache_use);
    if (layer->cache_use != OV_ONEDNN)
        return xstrdup(reason);
    return xasprintf("%s. With OV_GPU_USE_ONEDNN=0 in the environment, of tunescope and of your "
                     "program, the plugin runs its own kernels instead, and its convolutions and "
                     "fully connected layers read the cache. Those leave the matrix units idle, so "
                     "measure both. OpenVINO 2024 ignores that variable",
                     reason);
}

char *openvino_why_refused(const OvVerdict *verdict)
{
    if (!verdict->reasons.count)
        return xstrdup("the plugin gives no reason");
    SCOPED char *reasons = reasons_join(&verdict->reasons);
    return xasprintf("in " CLDNN_RELEASE ": %s", reasons);
}

bool openvino_require_kernel(const OvInstallation *installation, const char *kernel, Error *error)
{
    SCOPED_STRINGS Strings kernels = {0};
    if (!openvino_kernel_names(installation, "CONVOLUTION", &kernels, error) ||
        !openvino_kernel_names(installation, "FULLY_CONNECTED", &kernels, error))
        return false;
    Names names = names_from_strings("kernel", &kernels);
    int found = names_require(&names, kernel, error);
    if (found >= 0 && strcmp(kernels.items[found], kernel) != 0)
        return error_set(error, ERROR_USAGE, "the kernel is spelt %s", kernels.items[found]);
    return found >= 0 || error_prefix(error, "OpenVINO %s", installation->version);
}

int64_t openvino_page_configs(const OvVerdict *verdict, int64_t from, int64_t limit,
                              OvConfigPage *page)
{
    const OvCandidate *candidate = verdict->candidate;
    int64_t next = candidate && !candidate->complete ? candidate->probed : -1, shown = 0;
    for (size_t i = 0; candidate && i < candidate->configs.count; i++) {
        const OvConfig *config = &candidate->configs.items[i];
        if (from && config->index < from)
            continue;
        if (config->index >= 0 && shown++ == limit) {
            next = config->index;
            break;
        }
        vector_push(page, config);
    }
    return next;
}
