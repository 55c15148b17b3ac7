#include "measure/verify_choices.h"

#include "layer/spec.h"
#include "measure/candidate.h"
#include "select/findings.h"
#include "select/passed_over.h"
#include "worker/pool.h"

typedef struct {
    const Choice *choice;
    char *key;
    TrialResult result;
} ChoiceTrial;

typedef struct {
    const ChoiceVerifier *verifier;
    VECTOR(ChoiceTrial) trials;
} ChoiceTrials;

bool choice_needs_verifying(const Choice *choice)
{
    return choice->kernel && choice->kernel->source && !choice->kernel->embedded;
}

static bool try_choice(const PoolThread *thread, size_t position, void *state, Error *error)
{
    const ChoiceTrials *round = state;
    ChoiceTrial *trial = &round->trials.items[position];
    const Choice *choice = trial->choice;
    task_report(thread->wait.task, -1, -1, "verifying %s", choice->kernel->name);
    SharedReference *reference =
        shared_reference_new(&choice->layer, REFERENCE_DEFAULT_SEED, &thread->wait, error);
    TrialContext context = {thread->worker, reference, round->verifier->timeout_seconds,
                            thread->wait};
    Candidate candidate = {choice->kernel, &choice->layer, choice->config};
    bool ok = reference ? candidate_try(&candidate, &context, (Effort){0}, &trial->result, error)
                        : choice->verified && error->code != ERROR_INTERRUPTED;
    shared_reference_free(reference);
    return ok || error_prefix(error, "can't verify %s", choice->kernel->name);
}

static bool add_trial(ChoiceVerifier *verifier, const Choice *choice, ChoiceTrials *round,
                      Error *error)
{
    SCOPED char *key = choice_key(choice);
    size_t passed = true;
    if (map_add(&verifier->tried, key, &passed))
        vector_push(&round->trials, (ChoiceTrial){choice, xstrdup(key)});
    if (passed)
        return true;
    SCOPED char *spec = spec_format(&choice->layer);
    return error_set(error, ERROR_DEVICE, "%s failed to verify on %s", choice->kernel->name, spec);
}

static void reject(ChoiceVerifier *verifier, const ChoiceTrial *trial)
{
    const Choice *choice = trial->choice;
    KernelUse use = {verifier->device, choice->kernel, &choice->layer, &choice->config};
    if (trial->result.status != TRIAL_WRONG)
        findings_add_failure(&use, trial->result.reason);
    SCOPED char *why = findings_why_unfit(&use);
    vector_push(&verifier->rejections,
                passed_over_sentence(choice, why ? why : trial->result.reason));
    map_set(&verifier->tried, trial->key, false);
    verifier->rejected++;
}

bool verify_choices(ChoiceVerifier *verifier, const Choice *choices, size_t count, Error *error)
{
    ChoiceTrials round = {verifier};
    bool ok = true;
    verifier->rejected = 0;
    for (size_t i = 0; ok && i < count; i++)
        ok =
            !choice_needs_verifying(&choices[i]) || add_trial(verifier, &choices[i], &round, error);
    if (ok && round.trials.count) {
        WorkerPool *pool = worker_pool_on(verifier->device, round.trials.count, verifier->task);
        ok = worker_pool_for_each(pool, round.trials.count, try_choice, &round, error);
        worker_pool_free(pool);
    }
    vector_each (trial, &round.trials) {
        if (ok && trial->result.status != TRIAL_OK)
            reject(verifier, trial);
        trial_result_free(&trial->result);
        free(trial->key);
    }
    vector_free(&round.trials);
    return ok;
}

void choice_verifier_free(ChoiceVerifier *verifier)
{
    if (verifier->rejections.count)
        findings_forget_failures(verifier->device);
    strings_free(&verifier->rejections);
    map_free(&verifier->tried);
}
