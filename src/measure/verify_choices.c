#include "measure/verify_choices.h"

#include "base/parallel.h"
#include "layer/spec.h"
#include "measure/candidate.h"
#include "select/findings.h"
#include "select/passed_over.h"
#include "worker/pool.h"

#include <inttypes.h>
#include <stdatomic.h>

typedef struct {
    const Choice *choice;
    char *key;
    bool ran; // else `error` says why not
    Error error;
    TrialResult result;
} Pending;

typedef struct {
    const ChoiceVerifier *check;
    VECTOR(Pending) pending;
    size_t pool_size;
    atomic_size_t next;
} Round;

bool choice_needs_verifying(const Choice *choice)
{
    return choice->kernel && choice->kernel->source && !choice->kernel->embedded;
}

static bool try_choice(const ChoiceVerifier *check, Worker *worker, Pending *pending)
{
    const Choice *choice = pending->choice;
    TrialContext rig = {
        .worker = worker, .timeout_seconds = check->timeout_seconds, .wait = {check->task}};
    task_report(check->task, -1, -1, "verifying %s", choice->kernel->name);
    SharedReference *problem =
        shared_reference_new(&choice->layer, REFERENCE_DEFAULT_SEED, &rig.wait, &pending->error);
    if (!problem)
        return choice->verified && pending->error.code != ERROR_INTERRUPTED;
    rig.problem = problem;
    Candidate candidate = {choice->kernel, &choice->layer, choice->config};
    bool ran = candidate_try(&candidate, &rig, (Effort){0}, &pending->result, &pending->error);
    shared_reference_free(problem);
    return ran;
}

static void try_share(size_t thread, void *context)
{
    (void)thread;
    Round *round = context;
    Worker *worker = worker_new(round->check->device, round->pool_size);
    for (size_t i; (i = round->next++) < round->pending.count;)
        round->pending.items[i].ran =
            task_continue(round->check->task, &round->pending.items[i].error) &&
            try_choice(round->check, worker, &round->pending.items[i]);
    worker_free(worker);
}

static bool add_pending(ChoiceVerifier *check, const Choice *choice, Round *round, Error *error)
{
    char *spec = spec_format(&choice->layer);
    char *key = xasprintf("%s %s %" PRId64 " %s", choice->kernel->name, choice->kernel->fingerprint,
                          config_index(choice->kernel, &choice->config), spec);
    size_t passed = true;
    if (!map_get(&check->tried, key, &passed)) {
        map_set(&check->tried, key, true);
        vector_push(&round->pending, (Pending){choice, xstrdup(key)});
    }
    if (!passed)
        error_set(error, ERROR_DEVICE, "%s failed to verify on %s", choice->kernel->name, spec);
    free(key);
    free(spec);
    return passed;
}

static void reject(ChoiceVerifier *check, const Pending *pending)
{
    const Choice *choice = pending->choice;
    KernelUse use = {check->device, choice->kernel, &choice->layer, &choice->config};
    if (pending->result.status != TRIAL_WRONG)
        findings_add_failure(&use, pending->result.reason);
    char *why = findings_why_unfit(&use);
    vector_push(&check->rejections,
                passed_over_sentence(choice, why ? why : pending->result.reason));
    free(why);
    map_set(&check->tried, pending->key, false);
    check->rejected++;
}

bool verify_choices(ChoiceVerifier *check, const Choice *choices, size_t count, Error *error)
{
    Round round = {check};
    bool ok = true;
    check->rejected = 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = !choice_needs_verifying(&choices[i]) || add_pending(check, &choices[i], &round, error);
    if (ok && round.pending.count) {
        size_t workers = worker_pool_size(check->device);
        round.pool_size = workers < round.pending.count ? workers : round.pending.count;
        parallel_for(round.pool_size, try_share, &round);
    }
    vector_each (pending, &round.pending) {
        if (ok && !pending->ran) {
            *error = pending->error;
            ok = error_prefix(error, "can't verify %s", pending->choice->kernel->name);
        }
        if (ok && pending->result.status != TRIAL_OK)
            reject(check, pending);
        trial_result_free(&pending->result);
        free(pending->key);
    }
    vector_free(&round.pending);
    return ok;
}

void choice_verifier_free(ChoiceVerifier *check)
{
    if (check->rejections.count)
        findings_forget_failures();
    strings_free(&check->rejections);
    map_free(&check->tried);
}
