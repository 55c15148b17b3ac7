#include "tune/run/retry.h"

#include "base/hash.h"
#include "tune/journal/in_flight.h"
#include "tune/winner/winner.h"

#include <string.h>

FailureKind retry_classify(const cJSON *line, double timeout_seconds)
{
    TrialStatus status = journal_line_status(line);
    if (in_flight_froze(line) || status == TRIAL_REFUSED ||
        (status == TRIAL_WRONG && json_get(line, JOURNAL_CONTRADICTS)))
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
    uint64_t cause = hash_string(HASH_START + trial->status, trial->config.kernel->name);
    SCOPED_STRINGS Strings words = strings_split(trial->reason, " ");
    vector_each (word, &words)
        if (!strpbrk(*word, "/0123456789"))
            cause = hash_string(cause, *word);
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
    const TuneConfig *config = &trial.config;
    KernelSearch *search = item_search_with(item, config);
    if (kind == FAILURE_FINAL ||
        (kind == FAILURE_OF_UNKNOWN_SETTINGS && search && search->best_us > 0)) {
        (search ? best_add_trial : untuned_add_trial)(item, trial);
        return;
    }
    Retry retry = {trial, cause_of(&trial), .was_confirmed = kind == FAILURE_REPEATED};
    if (retry.was_confirmed && search) {
        retry.is_probe = !has_probe(item, retry.cause);
        retry.waits = !retry.is_probe && !untuned_includes(item, config);
    }
    Point point = tune_config_point(config);
    if (retry.waits)
        kernel_search_begin(search, &point);
    // A hang costs too much to be sought out, unless it may have been the winner.
    else if (search && (trial.status != TRIAL_TIMEOUT || passed_before))
        vector_push(&search->seeds, point);
    vector_push(&item->retries, retry);
    // The item's entry has not been compared with the default.
    item->info.has_stale_record |= kind == FAILURE_UNCONFIRMED && best_of_item(item) &&
                                   tune_config_equal(config, &item->info.baseline);
}

Retry *retry_find(const TuneItem *item, const TuneConfig *config)
{
    vector_each (retry, &item->retries)
        if (tune_config_equal(&retry->trial.config, config))
            return retry;
    return NULL;
}

void retry_conclude(TuneItem *item, const TuneConfig *config, bool confirmed)
{
    const Retry *probe = retry_find(item, config);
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
            vector_push(&item->returned, retry->trial.config);
        }
    }
}
