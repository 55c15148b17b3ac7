#include "tune/run/retry.h"

#include "base/hash.h"
#include "layer/spec.h"
#include "select/selector.h"
#include "tune/journal/in_flight.h"
#include "tune/winner/winner.h"
#include "tune/winner/untuned.h"

#include <string.h>

#define CONTROL_LAYER "activation in=1x16"

FailureKind retry_classify(const cJSON *line, double timeout_seconds)
{
    TrialStatus status = journal_line_status(line);
    if (in_flight_froze(line) || (status == TRIAL_WRONG && json_get(line, JOURNAL_CONTRADICTS)))
        return FAILURE_FINAL;
    if (status == TRIAL_WRONG && !json_get(line, "environment"))
        return FAILURE_OF_UNKNOWN_SETTINGS;
    if (!journal_line_has_this_environment(line))
        return FAILURE_UNCONFIRMED;
    // A kernel with a race may well pass next time, and must not win for that.
    if (status == TRIAL_WRONG)
        return FAILURE_FINAL;
    if (!json_bool(line, "confirmed"))
        return FAILURE_UNCONFIRMED;
    if (status != TRIAL_TIMEOUT)
        return FAILURE_REPEATED;
    // The line's figure is rounded.
    return timeout_seconds <= 1.001 * json_number(line, "timeout_seconds") ? FAILURE_FINAL
                                                                           : FAILURE_UNCONFIRMED;
}

// Equal for failures of one kernel that differ only in numbers and in the names of temporary files.
static uint64_t cause_of(const FinishedTrial *trial)
{
    uint64_t cause = hash_string(HASH_START + trial->status, trial->candidate.kernel->name);
    Strings words = strings_split(trial->reason, " ");
    vector_each (word, &words)
        if (!strpbrk(*word, "/0123456789"))
            cause = hash_string(cause, *word);
    strings_free(&words);
    return cause;
}

static bool has_probe(const TuneItem *item, uint64_t cause)
{
    vector_each (retry, &item->retries)
        if (retry->is_probe && retry->cause == cause)
            return true;
    return false;
}

void retry_resume(TuneItem *item, FinishedTrial trial, FailureKind kind, bool passed_before)
{
    const Candidate *candidate = &trial.candidate;
    KernelSearch *arm = item_arm(item, candidate);
    if (kind == FAILURE_FINAL || (kind == FAILURE_OF_UNKNOWN_SETTINGS && arm && arm->best_us > 0)) {
        (arm ? best_add_trial : untuned_add_trial)(item, trial);
        return;
    }
    Retry retry = {trial, cause_of(&trial), .was_confirmed = kind == FAILURE_REPEATED};
    if (retry.was_confirmed && arm) {
        retry.is_probe = !has_probe(item, retry.cause);
        retry.waits = !retry.is_probe && !untuned_includes(item, candidate);
    }
    Point point = candidate_point(candidate);
    if (retry.waits)
        kernel_search_begin(arm, &point);
    // A hang costs too much to be sought out, unless it may have been the winner.
    else if (arm && (trial.status != TRIAL_TIMEOUT || passed_before))
        vector_push(&arm->seeds, point);
    vector_push(&item->retries, retry);
    // The layer's entry has not met the default.
    item->has_stale_record |= kind == FAILURE_UNCONFIRMED && best_of_item(item) &&
                              candidate_equal(candidate, &item->baseline);
}

Retry *retry_find(const TuneItem *item, const Candidate *candidate)
{
    vector_each (retry, &item->retries)
        if (candidate_equal(&retry->trial.candidate, candidate))
            return retry;
    return NULL;
}

static bool control_passes(const Catalog *catalog, TrialContext rig)
{
    Layer layer;
    Error error;
    if (!spec_parse(CONTROL_LAYER, &layer, &error))
        return false;
    Choice choice = selector_choose(&(Selector){catalog, worker_device(rig.worker)}, &layer);
    SharedReference *problem =
        choice.kernel ? shared_reference_new(&layer, REFERENCE_DEFAULT_SEED, &rig.wait, &error)
                      : NULL;
    rig.problem = problem;
    TrialResult result = {0};
    bool passed = problem &&
                  candidate_try(&(Candidate){choice.kernel, &choice.layer, choice.config}, &rig,
                                (Effort){0}, &result, &error) &&
                  result.status == TRIAL_OK;
    trial_result_free(&result);
    shared_reference_free(problem);
    return passed;
}

// A confirmed hang is never tried again, so the device must be seen to run something else.
bool retry_confirms(TrialStatus earlier, const TrialResult *result, const Catalog *catalog,
                    const TrialContext *rig)
{
    return result->status != TRIAL_OK && result->status == earlier &&
           (earlier != TRIAL_TIMEOUT || control_passes(catalog, *rig));
}

void retry_conclude(TuneItem *item, const Candidate *candidate, bool confirmed)
{
    const Retry *probe = retry_find(item, candidate);
    if (!probe || !probe->is_probe)
        return;
    vector_each (retry, &item->retries) {
        if (!retry->waits || retry->cause != probe->cause)
            continue;
        retry->waits = false;
        if (confirmed) {
            best_add_trial(item, retry->trial);
            retry->trial.reason = retry->trial.log = NULL;
        } else {
            vector_push(&item->returned, retry->trial.candidate);
        }
    }
}
