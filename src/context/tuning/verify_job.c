#include "context/tuning/verify_job.h"

#include "context/cache/caches.h"
#include "tune/journal/journal.h"

static bool find_cache(Context *context, const char *path, const char *journal, VerifyJob *job,
                       Error *error)
{
    job->path = xstrdup(path);
    if (!job->path) {
        const Draft *draft = open_caches_for_reading(context, error);
        if (!draft)
            return false;
        job->path = xstrdup(draft_path(draft));
        job->cache = cache_retain(draft_cache(draft));
    }
    job->journal_path = journal ? xstrdup(journal) : journal_path_for(job->path);
    return true;
}

bool verify_job_prepare(VerifyJob *job, Context *context, const char *path, const char *journal,
                        Error *error)
{
    CacheVerification *verification = &job->verification;
    job->problems =
        context_problems(context) ? problem_set_retain(context_problems(context)) : NULL;
    return (verification->catalog = context_catalog(context, error)) &&
           candidates_can_run(verification->catalog, error) &&
           (verification->device = context_real_device(context, error)) &&
           find_cache(context, path, journal, job, error);
}

bool verify_job_run(VerifyJob *job, Task *task, Error *error)
{
    if (!job->cache)
        job->cache = cache_read(job->path, false, error);
    bool ok = job->cache && verify_cache(&job->verification, job->cache, task, error) &&
              (!job->problems || verify_job_run_problems(job, task, error));
    Error unwritten;
    if (!contradictions_write(&job->verification, job->journal_path, &unwritten))
        task_note(task, "%s, so `tune --stale` won't know of the findings", unwritten.message);
    return ok;
}

void verify_job_free(VerifyJob *job)
{
    cache_verification_free(&job->verification);
    problem_set_release(job->problems);
    cache_release(job->cache);
    free(job->journal_path);
    free(job->path);
    free(job);
}
