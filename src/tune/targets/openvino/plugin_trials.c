// One compile of the model as a trial of many items.
#include "base/clock.h"
#include "base/number.h"
#include "openvino/outputs.h"
#include "tune/targets/openvino/plugin_internal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define TRIAL_TIMING_SECONDS 0.2

// Finding the layer at fault costs several compiles, so a kernel isn't let fail on all of them.
enum { MOST_FAILURES = 3 };
enum { MOST_REFUSALS_IN_ROW = 8, LEAST_INFERENCES = 5, MOST_INFERENCES = 100 };

OvCompiled *plugin_compile_timed(const PluginTuning *tuning, const Cache *cache,
                                 double timing_seconds, Worker *worker, const Wait *wait,
                                 double *seconds, Error *error)
{
    OvRequest request = tuning->model;
    double inference_us = tuning->start ? fmax(tuning->start->inference_us, 1) : INFINITY;
    request.inferences = (int)clamp_i64(llround(timing_seconds * 1e6 / inference_us),
                                        LEAST_INFERENCES, MOST_INFERENCES);
    request.cache = cache;
    request.wants_outputs = true;
    *seconds = -1;
    DeviceLock *lock = worker_lock_device(worker, wait, error);
    if (!lock)
        return NULL;
    double began = clock_now();
    OvCompiled *compiled = openvino_compile(&request, wait, error);
    *seconds = clock_now() - began;
    device_lock_leave(lock);
    return compiled;
}

static PluginKernelRecord *find_record(const PluginTuning *tuning, const char *name)
{
    vector_each (record, &tuning->records)
        if (strcmp(record->name, name) == 0)
            return record;
    return NULL;
}

static PluginKernelRecord *record_of(PluginTuning *tuning, const Evaluation *evaluation)
{
    const char *name = evaluation->config.kernel->name;
    if (!find_record(tuning, name))
        vector_push(&tuning->records, (PluginKernelRecord){xstrdup(name)});
    return find_record(tuning, name);
}

bool plugin_kernel_is_broken(const PluginTuning *tuning, const char *name)
{
    const PluginKernelRecord *record = find_record(tuning, name);
    return record && !record->passed && record->failures >= MOST_FAILURES;
}

static bool is_baseline(const Evaluation *evaluation)
{
    return tune_config_equal(&evaluation->config, &evaluation->item->baseline);
}

static bool has_key(const OvLayer *layer, const char *key)
{
    return layer->key && strcmp(layer->key, key) == 0;
}

// The reorders that run just before the layer, or with a `step` of 1 just after it.
static ptrdiff_t reorders_beside(const OvCompiled *compiled, const OvLayer *layer, ptrdiff_t step)
{
    ptrdiff_t count = 0, at = layer - compiled->layers.items + step;
    for (; at >= 0 && at < (ptrdiff_t)compiled->layers.count; at += step, count++)
        if (!text_starts_with(compiled->layers.items[at].kernel, "reorder"))
            break;
    return count;
}

// With the reorders that a candidate adds. They are counted, since they change the names of rows.
// Fully connected kernels differ in the layouts that they read and write, so theirs all count.
static double time_with_reorders(const Evaluation *evaluation, const OvCompiled *compiled,
                                 const OvLayer *layer, const OvLayer *at_start)
{
    const OvCompiled *start = ((const PluginTuning *)evaluation->item->owner)->start;
    double time_us = layer->time_us;
    for (ptrdiff_t step = -1; step <= 1; step += 2) {
        ptrdiff_t count = reorders_beside(compiled, layer, step);
        const OvLayer *next = layer + count + 1;
        bool are_nexts = step > 0 && next <= vector_last(&compiled->layers) && next->key;
        if (are_nexts || strcmp(layer->kind, "FULLY_CONNECTED") != 0)
            count = is_baseline(evaluation) ? 0 : count - reorders_beside(start, at_start, step);
        for (; count > 0; count--)
            time_us += layer[count * step].time_us;
    }
    return time_us;
}

static char *signature_of(const OvCompiled *compiled, const char *key)
{
    Text signature = {0};
    vector_each (layer, &compiled->layers)
        if (has_key(layer, key))
            text_printf(&signature, "%s %s %s\n", layer->kernel, layer->config, layer->global);
    return text_take(&signature);
}

// The configuration that first gave these kernels.
static const TuneConfig *first_alike(const PluginTuning *tuning, const Evaluation *evaluation,
                                     const OvCompiled *compiled)
{
    const TargetItem *item = evaluation->item;
    PluginItem *state = item->state;
    if (!state->seen.count)
        vector_push(&state->seen,
                    (SeenConfig){signature_of(tuning->start, item->key), item->baseline});
    SCOPED char *signature = signature_of(compiled, item->key);
    vector_each (seen, &state->seen)
        if (strcmp(seen->signature, signature) == 0)
            return &seen->config;
    vector_push(&state->seen, (SeenConfig){xstrdup(signature), evaluation->config});
    return &evaluation->config;
}

// Takes over the reason.
static void fail(Evaluation *evaluation, TrialStatus status, char *reason)
{
    evaluation->result.status = status;
    evaluation->result.reason = reason;
}

// A kernel that is ignored with its default doesn't accept the item, and one whose indices keep
// giving nothing new has few that do.
static void count_refusals(const Evaluation *evaluation, bool obeyed)
{
    PluginKernel *kernel = (PluginKernel *)evaluation->config.kernel->handle;
    kernel->refusals_in_row =
        evaluation->result.status == TRIAL_REFUSED ? kernel->refusals_in_row + 1 : 0;
    kernel->only_baseline |= kernel->refusals_in_row >= MOST_REFUSALS_IN_ROW ||
                             (!obeyed && tune_config_index(&evaluation->config) < 0);
}

// An item's time is the mean of its layers'.
static void read_result(PluginTuning *tuning, Evaluation *evaluation, const OvCompiled *compiled)
{
    const TuneConfig *config = &evaluation->config;
    double count = 0, sum_us = 0, spreads_us = 0;
    bool obeyed = is_baseline(evaluation), timed = true;
    vector_each (at_start, &tuning->start->layers) {
        if (!has_key(at_start, evaluation->item->key))
            continue;
        const OvLayer *layer = openvino_same_layer(compiled, at_start);
        if (!layer || !layer->key) {
            timed = false;
            continue;
        }
        count++;
        sum_us += time_with_reorders(evaluation, compiled, layer, at_start);
        spreads_us += layer->spread_us;
        obeyed |= strcmp(layer->kernel, config->kernel->name) == 0;
        timed &= device_time_is_possible(layer->time_us);
    }
    const TuneConfig *first =
        obeyed && !is_baseline(evaluation) ? first_alike(tuning, evaluation, compiled) : config;
    if (!obeyed) {
        fail(evaluation, TRIAL_REFUSED, xstrdup("the plugin ignores this entry"));
    } else if (!tune_config_equal(first, config)) {
        fail(evaluation, TRIAL_REFUSED,
             xasprintf("it gives the same configuration as index %" PRId64,
                       tune_config_index(first)));
    } else if (!timed) {
        fail(evaluation, TRIAL_LAUNCH_FAILED, xstrdup("the driver gives no time for it"));
    } else {
        evaluation->result.timing = (Timing){sum_us / count, spreads_us / count, .batch = 1};
        record_of(tuning, evaluation)->passed = true;
    }
    count_refusals(evaluation, obeyed);
}

// Gives the evaluations that are not worth a compile their result, and returns the others' cache.
static Cache *cache_for(TrialBatch *batch, size_t *tried, size_t *changed)
{
    const PluginTuning *tuning = batch->owner;
    SCOPED VECTOR(PluginWinner) entries = {0};
    for (Evaluation *each = batch->evaluations; each < batch->evaluations + batch->count; each++) {
        each->result.log = xstrdup("");
        if (!is_baseline(each) && plugin_kernel_is_broken(tuning, each->config.kernel->name))
            fail(each, TRIAL_BUILD_FAILED,
                 xasprintf("not tried, since this kernel has failed %d times and never passed",
                           MOST_FAILURES));
        else if (!is_baseline(each))
            vector_push(&entries, plugin_winner_of(each->item, &each->config));
        *tried += !each->result.reason;
    }
    *changed = entries.count;
    Cache *cache = plugin_cache_with(tuning, tuning->cache, entries.items, entries.count);
    vector_each (entry, &entries)
        free(entry->value);
    return cache;
}

bool plugin_evaluate(TrialBatch *batch, Error *error)
{
    PluginTuning *tuning = batch->owner;
    size_t tried = 0, changed = 0;
    SCOPED_CACHE Cache *cache = cache_for(batch, &tried, &changed);
    if (!tried)
        return true;
    double seconds;
    OvCompiled *compiled = plugin_compile_timed(tuning, cache, TRIAL_TIMING_SECONDS, batch->worker,
                                                &batch->wait, &seconds, error);
    SCOPED char *reason = compiled ? NULL : xstrdup(error->message);
    double worst = compiled ? openvino_output_error(tuning->start, compiled, &reason) : 0;
    TrialStatus status = compiled                            ? TRIAL_WRONG
                         : error->code == ERROR_INPUT        ? TRIAL_BUILD_FAILED
                         : seconds >= batch->timeout_seconds ? TRIAL_TIMEOUT
                                                             : TRIAL_CRASHED;
    bool ended =
        !compiled && (seconds < 0 || error->code == ERROR_INTERRUPTED || error->code == ERROR_IO);
    // Where no candidate can be at fault, no trial of this model could be trusted.
    if (reason && !changed && !ended)
        ended = !error_set(error, ERROR_DEVICE, "with the cache as it was, the model now %s: %s",
                           compiled ? "gives other outputs" : "fails", reason);
    batch->failed_together = reason && tried > 1;
    for (Evaluation *each = batch->evaluations; each < batch->evaluations + batch->count; each++) {
        if (ended) {
            trial_result_free(&each->result);
        } else if (!each->result.reason) {
            each->result.build_seconds = seconds / (double)tried;
            each->result.worst_error = worst;
            if (reason)
                fail(each, status, xstrdup(reason));
            else
                read_result(tuning, each, compiled);
            record_of(tuning, each)->failures += reason && tried == 1;
        }
    }
    openvino_compiled_free(compiled);
    return !ended;
}
