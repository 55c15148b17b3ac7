#include "measure/candidate.h"

#include "layer/spec.h"
#include "select/findings.h"

#include <inttypes.h>
#include <string.h>

bool candidates_can_run(const Catalog *catalog, Error *error)
{
    vector_each (kernel, &catalog->kernels)
        if ((*kernel)->source)
            return true;
    return error_set(error, ERROR_USAGE,
                     "the %s catalog's kernels can be explained but not run; use --catalog builtin",
                     catalog_names.names[catalog->id]);
}

char *choice_key(const Choice *choice)
{
    const Kernel *kernel = choice->kernel;
    SCOPED char *spec = spec_format(&choice->layer);
    return xasprintf("%s %s %" PRId64 " %s", kernel->name, kernel->fingerprint,
                     config_index(kernel, &choice->config), spec);
}

bool candidate_equal(const Candidate *a, const Candidate *b)
{
    return a->kernel == b->kernel && a->layer == b->layer &&
           memcmp(&a->config, &b->config, sizeof a->config) == 0;
}

bool candidate_was_found_wrong(const Candidate *candidate, const Device *device)
{
    return findings_is_wrong(
        &(KernelUse){device, candidate->kernel, candidate->layer, &candidate->config});
}

static void reconcile_with_findings(const Candidate *candidate, const Device *device,
                                    TrialResult *result)
{
    KernelUse use = {device, candidate->kernel, candidate->layer, &candidate->config};
    if (result->status == TRIAL_WRONG)
        findings_add_wrong(&use, result->reason);
    if (result->status != TRIAL_OK)
        return;
    findings_add_pass(&use);
    if ((result->reason = findings_why_wrong(&use))) {
        result->status = TRIAL_WRONG;
        result->timing = (Timing){0};
    }
}

bool candidate_try(const Candidate *candidate, const TrialContext *context, Effort effort,
                   TrialResult *result, Error *error)
{
    SCOPED_WITH(plan_free) Plan plan = {0};
    if (!plan_make(candidate->kernel, candidate->layer, worker_device(context->worker),
                   &candidate->config, &plan, error)) {
        *result = (TrialResult){TRIAL_BUILD_FAILED, xstrdup(error->message), xstrdup("")};
        return true;
    }
    Trial trial = {
        .plan = &plan,
        .layer = candidate->layer,
        .reference = context->reference,
        .effort = effort,
        .timeout = context->timeout_seconds,
        .wait = context->wait,
    };
    bool ok = trial_run(context->worker, &trial, result, error);
    if (ok && result->killed) {
        trial_result_free(result);
        ok = trial_run(context->worker, &trial, result, error);
    }
    if (ok)
        reconcile_with_findings(candidate, worker_device(context->worker), result);
    return ok;
}

static bool refuse(Reasons *reasons, Error *error)
{
    SCOPED char *joined = reasons_join(reasons);
    return error_set(error, ERROR_INPUT, "%s", joined);
}

bool candidate_restore(Candidate *candidate, const Device *device, const cJSON *config,
                       int64_t index, Error *error)
{
    const Kernel *kernel = candidate->kernel;
    SCOPED_WITH(verdict_free) Verdict verdict = verdict_of(kernel, candidate->layer, device);
    candidate->config = verdict.default_config;
    if (!verdict.usable)
        return refuse(&verdict.reasons, error);
    if (!kernel->source)
        return error_set(error, ERROR_INPUT, "%s has no source", kernel->name);
    if (config && !config_apply_json(kernel, config, &candidate->config, error))
        return false;
    if (!config && (index < DEFAULT_INDEX || index >= config_count(kernel)))
        return error_set(error, ERROR_INPUT, "%s has no configuration %" PRId64, kernel->name,
                         index);
    if (!config && index != DEFAULT_INDEX)
        candidate->config = config_at(kernel, index);
    return verdict_config_fits(kernel, candidate->layer, device, &candidate->config,
                               &verdict.reasons) ||
           refuse(&verdict.reasons, error);
}
