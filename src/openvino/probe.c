#include "openvino/candidates.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/parallel.h"

#include <string.h>

// An index past the end gives the default configuration, and some spaces repeat themselves first.
enum { MOST_DEFAULTS_IN_ROW = 6, MOST_WITHOUT_NEW = 128, MOST_AT_ONCE = 8 };

typedef struct {
    const OvLayer *layer;
    const char *kernel;
    int64_t index;
    char *config; // what it gave, or NULL if it wasn't obeyed
} KernelProbe;

// One compile. Layers that share a key get the same choice.
typedef struct {
    VECTOR(KernelProbe) probes;
    bool failed;
    Error error;
} ProbeRound;

typedef struct {
    OvRequest request;
    Device simulated; // shares the real one's strings
    const OvCompiled *compiled;
    const Wait *wait;
    bool is_prepared;
    ProbeRound rounds[MOST_AT_ONCE];
    size_t width;
} Prober;

static const OvLayer *first_with_key(const OvCompiled *compiled, const char *key)
{
    vector_each (layer, &compiled->layers)
        if (layer->key && strcmp(layer->key, key) == 0)
            return layer;
    return NULL;
}

const OvLayer *openvino_same_layer(const OvCompiled *trial, const OvLayer *layer)
{
    SCOPED char *fusion = openvino_layer_fusion(layer);
    const OvLayer *named = openvino_layer_named(trial, layer->name);
    if (named && named->key && strcmp(named->key, layer->key) == 0)
        return named;
    vector_each (other, &trial->layers) {
        SCOPED char *other_fusion = openvino_layer_fusion(other);
        if (other->key && strcmp(other->key, layer->key) == 0 && strcmp(fusion, other_fusion) == 0)
            return other;
    }
    return named;
}

static OvCompiled *compile_with(const Prober *prober, const KernelProbe *probes, size_t count,
                                Error *error)
{
    SCOPED OvChoice *choices = xcalloc(count + 1, sizeof *choices);
    for (size_t i = 0; i < count; i++)
        choices[i] = (OvChoice){probes[i].layer->kind, probes[i].layer->key, probes[i].kernel,
                                probes[i].index};
    OvRequest request = prober->request;
    SCOPED_CACHE Cache *cache = openvino_cache_of(choices, count, request.device->compute_units);
    request.cache = cache;
    return openvino_compile(&request, prober->wait, error);
}

// A choice may break the whole compile. Halving finds it, and it counts as refused, provided that
// the model still compiles without it.
static bool try_choices(const Prober *prober, KernelProbe *probes, size_t count, Error *error)
{
    OvCompiled *trial = compile_with(prober, probes, count, error);
    if (!trial && (error->code == ERROR_INTERRUPTED || error->code == ERROR_IO || count == 0))
        return false;
    if (!trial && count == 1)
        return try_choices(prober, NULL, 0, error);
    if (!trial)
        return try_choices(prober, probes, count / 2, error) &&
               try_choices(prober, probes + count / 2, count - count / 2, error);
    for (size_t i = 0; i < count; i++) {
        const OvLayer *layer = openvino_same_layer(trial, probes[i].layer);
        if (layer && strcmp(layer->kernel, probes[i].kernel) == 0)
            probes[i].config = xstrdup(layer->config);
    }
    openvino_compiled_free(trial);
    return true;
}

static void run_round(size_t position, void *context)
{
    Prober *prober = context;
    ProbeRound *round = &prober->rounds[position];
    round->failed = round->probes.count &&
                    !try_choices(prober, round->probes.items, round->probes.count, &round->error);
}

// Simulating a real GPU saves building its kernels. It is trusted if it makes the same choices.
static bool prepare(Prober *prober, Error *error)
{
    const Device *real = prober->request.device;
    if (prober->is_prepared || real->index < 0)
        return true;
    prober->is_prepared = true;
    prober->simulated = *real;
    prober->simulated.index = -1;
    prober->request.device = &prober->simulated;
    OvCompiled *trial = openvino_compile(&prober->request, prober->wait, error);
    bool alike = trial;
    vector_each (layer, &prober->compiled->layers) {
        const OvLayer *same = alike ? openvino_layer_named(trial, layer->name) : NULL;
        if (layer->key)
            alike = same && same->key && strcmp(same->key, layer->key) == 0 &&
                    strcmp(same->kernel, layer->kernel) == 0;
    }
    openvino_compiled_free(trial);
    if (!alike)
        prober->request.device = real;
    return wait_continue(prober->wait, error);
}

// Runs the rounds that are set up, and hands each probe to `take`, in order.
static bool run_rounds(Prober *prober, OvCandidates *known,
                       void (*take)(OvKeyCandidates *, const KernelProbe *), Error *error)
{
    bool ok = prepare(prober, error);
    if (ok)
        parallel_for(prober->width, run_round, prober);
    for (ProbeRound *round = prober->rounds; round < prober->rounds + prober->width; round++) {
        if (ok && round->failed)
            *error = round->error;
        ok = ok && !round->failed;
        vector_each (probe, &round->probes) {
            if (ok)
                take(openvino_candidates_of(known, probe->layer), probe);
            free(probe->config);
        }
        vector_free(&round->probes);
    }
    return ok;
}

static Prober *prober_new(const OvRequest *request, const OvCompiled *compiled, const Wait *wait)
{
    Prober *prober = xmalloc(sizeof *prober);
    *prober = (Prober){*request, .compiled = compiled, .wait = wait,
                       .width = (size_t)min_i64((int64_t)parallel_cores(), MOST_AT_ONCE)};
    prober->request.inferences = 0;
    prober->request.wants_outputs = false;
    return prober;
}

static void save(OvCandidates *known, const Wait *wait)
{
    Error error;
    if (!openvino_candidates_save(known, &error))
        task_note(wait->task, "The candidates will be probed again next time: %s", error.message);
}

static void take_kernel(OvKeyCandidates *of_key, const KernelProbe *probe)
{
    if (!probe->config)
        return;
    OvCandidate candidate = {xstrdup(probe->kernel)};
    vector_push(&candidate.configs, (OvConfig){-1, xstrdup(probe->config)});
    vector_push(&of_key->candidates, candidate);
}

// `layers` has one for each of the fresh keys.
static bool probe_names(Prober *prober, OvCandidates *fresh, const OvLayer **layers, Error *error)
{
    static const char *const kinds[] = {"CONVOLUTION", "FULLY_CONNECTED"};
    Strings names[COUNT_OF(kinds)] = {0};
    size_t total = 0;
    bool ok = true;
    for (size_t k = 0; k < COUNT_OF(kinds) && ok; k++) {
        ok = openvino_kernel_names(prober->request.installation, kinds[k], &names[k], error);
        // A few kernels are named otherwise.
        vector_each (layer, &prober->compiled->layers)
            if (layer->key && strcmp(layer->kind, kinds[k]) == 0 &&
                !strings_contain(&names[k], layer->kernel))
                strings_add(&names[k], layer->kernel);
        total = names[k].count > total ? names[k].count : total;
    }
    double start = clock_now();
    for (size_t first = 0; first < total && ok; first += prober->width) {
        task_report(prober->wait->task, (double)first / (double)total,
                    first ? (clock_now() - start) / (double)first * (double)(total - first) : -1,
                    "probing OpenVINO's kernels, once for this model");
        for (size_t k = 0; k < fresh->keys.count; k++) {
            const Strings *own = &names[strcmp(layers[k]->kind, kinds[0]) != 0];
            for (size_t i = 0; i < prober->width && first + i < own->count; i++)
                vector_push(&prober->rounds[i].probes,
                            (KernelProbe){layers[k], own->items[first + i], -1});
        }
        ok = run_rounds(prober, fresh, take_kernel, error);
    }
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        strings_free(&names[k]);
    return ok;
}

bool openvino_probe_kernels(OvCandidates *known, const OvRequest *request,
                            const OvCompiled *compiled, const Wait *wait, Error *error)
{
    OvCandidates *fresh = xcalloc(1, sizeof *fresh);
    SCOPED const OvLayer **layers = xcalloc(compiled->layers.count + 1, sizeof(OvLayer *));
    vector_each (layer, &compiled->layers) {
        if (!layer->key || openvino_candidates_of(known, layer) ||
            openvino_candidates_of(fresh, layer))
            continue;
        layers[fresh->keys.count] = layer;
        vector_push(&fresh->keys, (OvKeyCandidates){xstrdup(layer->kind), xstrdup(layer->key),
                                                    openvino_layer_fusion(layer)});
    }
    SCOPED Prober *prober = prober_new(request, compiled, wait);
    bool ok = !fresh->keys.count || probe_names(prober, fresh, layers, error);
    if (ok && fresh->keys.count) {
        vector_each (of_key, &fresh->keys)
            vector_push(&known->keys, *of_key);
        fresh->keys.count = 0;
        save(known, wait);
    }
    openvino_candidates_free(fresh);
    return ok;
}

static void take_config(OvKeyCandidates *of_key, const KernelProbe *probe)
{
    const char *config = probe->config;
    OvCandidate *candidate = openvino_candidate_named(of_key, probe->kernel);
    if (candidate->complete)
        return;
    const OvConfig *same = NULL;
    vector_each (other, &candidate->configs)
        if (config && strcmp(other->config, config) == 0)
            same = other;
    candidate->defaults_in_row = same && same->index < 0 ? candidate->defaults_in_row + 1 : 0;
    if (config && !same)
        vector_push(&candidate->configs, (OvConfig){probe->index, xstrdup(config)});
    candidate->probed = probe->index + 1;
    // This kernel refuses long runs of its thousands of indices, so nothing shows where they end.
    bool is_sparse = text_starts_with(candidate->kernel, "fully_connected_gpu_bf_tiled");
    int64_t without_new = probe->index - vector_last(&candidate->configs)->index;
    candidate->complete = candidate->probed >= OV_MOST_INDICES ||
                          (!is_sparse && (candidate->defaults_in_row >= MOST_DEFAULTS_IN_ROW ||
                                          without_new >= MOST_WITHOUT_NEW));
}

// Gives the layer's next indices to the rounds. Returns how many are left, at most.
static int64_t plan_indices(Prober *prober, const OvLayer *layer, const OvKeyCandidates *of_key,
                            const char *kernel, int64_t end)
{
    size_t planned = 0;
    int64_t left = 0;
    vector_each (candidate, &of_key->candidates) {
        if (candidate->complete || (kernel && strcmp(candidate->kernel, kernel) != 0))
            continue;
        left += max_i64(end - candidate->probed, 0);
        for (int64_t index = candidate->probed; index < end && planned < prober->width; index++) {
            ProbeRound *round = &prober->rounds[planned++];
            vector_push(&round->probes, (KernelProbe){layer, candidate->kernel, index});
        }
    }
    return left;
}

bool openvino_probe_configs(OvCandidates *known, const OvRequest *request,
                            const OvCompiled *compiled, const OvLayer *layer, const char *kernel,
                            int64_t end, const Wait *wait, Error *error)
{
    bool ok = openvino_probe_kernels(known, request, compiled, wait, error);
    SCOPED Prober *prober = prober_new(request, compiled, wait);
    int64_t at_first = 0;
    while (ok) {
        int64_t left = 0;
        vector_each (each, &compiled->layers)
            if (each->key && each == (layer ? layer : first_with_key(compiled, each->key)))
                left = max_i64(left, plan_indices(prober, each, openvino_candidates_of(known, each),
                                                  kernel, min_i64(end, OV_MOST_INDICES)));
        if (!left)
            break;
        at_first = max_i64(at_first, left);
        task_report(wait->task, 1 - (double)left / (double)at_first, -1, "probing configurations");
        ok = run_rounds(prober, known, take_config, error);
    }
    if (at_first)
        save(known, wait);
    return ok;
}
