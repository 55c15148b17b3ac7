#include "command/tune/options.h"
#include "command/workspace.h"
#include "context/caches.h"
#include "tune/journal/journal.h"
#include "tune/verify_cache.h"

#include <fnmatch.h>

#define DEFAULT_TOLERANCE 0.1

typedef struct {
    VerifyCache verify_cache;
    char *path;
    cJSON *report;
} Verifying;

static bool verify_work(Task *task, void *state, Error *error)
{
    Verifying *verifying = state;
    VerifyCache *verify_cache = &verifying->verify_cache;
    if (!verify_cache->cache)
        verify_cache->cache = cache_read(verifying->path, false, error);
    return verify_cache->cache && verify_cache_run(verify_cache, task, verifying->report, error);
}

static bool names_an_entry(const cJSON *report, const char *pattern)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(report, "entries"))
        if (fnmatch(pattern, json_string(entry, "kernel"), 0) == 0)
            return true;
    return false;
}

static bool verify_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace;
    Verifying *verifying = state;
    // A misspelt name must not pass for a sound cache.
    vector_each (pattern, &verifying->verify_cache.kernels)
        if (!names_an_entry(verifying->report, *pattern) &&
            !catalog_check_pattern(verifying->verify_cache.catalog, *pattern, error))
            return false;
    cJSON *data = outcome->data;
    json_add_string(data, "cache", verifying->path);
    json_add_string(data, "device", verifying->verify_cache.device->name);
    json_move_members(verifying->report, data);
    if (json_integer(data, "wrong") + json_integer(data, "broken") + json_integer(data, "slower"))
        outcome->status = STATUS_NO;
    if (outcome->status == STATUS_NO || json_integer(data, "stale"))
        outcome_note(outcome, "`tune --stale` tunes these layers again.");
    return true;
}

static void verify_release(void *state)
{
    Verifying *verifying = state;
    cache_release(verifying->verify_cache.cache);
    free(verifying->verify_cache.journal_path);
    strings_free(&verifying->verify_cache.kernels);
    cJSON_Delete(verifying->report);
    free(verifying->path);
    free(verifying);
}

static const JobType verify_job = {verify_work, verify_finish, verify_release, .uses_device = true};

static bool find_cache(Workspace *workspace, const Invocation *invocation, Verifying *verifying,
                       Error *error)
{
    verifying->path = xstrdup(invocation_argument(invocation, 0));
    if (!verifying->path) {
        const Draft *draft = open_caches_for_reading(workspace->context, error);
        if (!draft)
            return false;
        verifying->path = xstrdup(draft_path(draft));
        verifying->verify_cache.cache = cache_retain(draft_cache(draft));
    }
    const char *journal = invocation_value(invocation, "journal");
    verifying->verify_cache.journal_path =
        journal ? xstrdup(journal) : journal_path_for(verifying->path);
    return true;
}

static bool read_verify_cache(Workspace *workspace, const Invocation *invocation,
                              VerifyCache *verify_cache, Error *error)
{
    invocation_values(invocation, "kernel", &verify_cache->kernels);
    if (!share_option(invocation, "max-regression", &verify_cache->tolerance, error) ||
        !invocation_duration(invocation, "timeout", &verify_cache->timeout_seconds, error))
        return false;
    verify_cache->catalog = context_catalog(workspace->context, error);
    if (!verify_cache->catalog || !candidates_can_run(verify_cache->catalog, error))
        return false;
    verify_cache->device = context_real_device(workspace->context, error);
    return verify_cache->device != NULL;
}

static bool run_verify(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    Verifying *verifying = xmalloc(sizeof *verifying);
    *verifying = (Verifying){
        .verify_cache = {.timeout_seconds = DEFAULT_LAUNCH_SECONDS, .tolerance = DEFAULT_TOLERANCE},
        .report = cJSON_CreateObject(),
    };
    if (!read_verify_cache(workspace, invocation, &verifying->verify_cache, error) ||
        !find_cache(workspace, invocation, verifying, error)) {
        verify_release(verifying);
        return false;
    }
    outcome->job = job_new(&verify_job, verifying);
    return true;
}

static const Option verify_options[] = {
    {"kernel", "GLOB", "Only entries of these kernels; repeatable", COMPLETE_KERNEL},
    {"max-regression", "PERCENT",
     "How much slower an entry may be, besides the noise (default 10%)"},
    {"timeout", "TIME", "After which a launch counts as hung (default 5s)"},
    {"journal", "FILE", "Where findings go (default the cache's name with .journal)",
     COMPLETE_PATH},
    {0},
};

const Command verify_commands[] = {
    {"cache verify", "[FILE]", 0, 1, COMPLETE_PATH, verify_options,
     "Run the device's entries again, and report the wrong, the broken and the slower",
     "It never changes the cache. Its findings go to the journal, and `tune --stale` then tunes "
     "those layers again. Exits with 1 when it finds any.",
     run_verify},
    {0},
};
