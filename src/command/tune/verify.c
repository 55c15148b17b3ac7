#include "command/cache/drafts.h"
#include "command/cache/open.h"
#include "command/tune/options.h"
#include "command/workspace.h"
#include "tune/journal/journal.h"
#include "tune/verify_cache.h"

#include <fnmatch.h>

#define DEFAULT_TOLERANCE 0.1

typedef struct {
    Audit audit;
    char *path;
    cJSON *report;
} Verifying;

static bool verify_work(Task *task, void *state, Error *error)
{
    Verifying *verifying = state;
    Audit *audit = &verifying->audit;
    if (!audit->cache)
        audit->cache = cache_read(verifying->path, false, error);
    return audit->cache && audit_run(audit, task, verifying->report, error);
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
    vector_each (pattern, &verifying->audit.kernels)
        if (!names_an_entry(verifying->report, *pattern) &&
            !catalog_check_pattern(verifying->audit.catalog, *pattern, error))
            return false;
    cJSON *data = outcome->data;
    json_add_string(data, "cache", verifying->path);
    json_add_string(data, "device", verifying->audit.device->name);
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
    cache_release(verifying->audit.cache);
    free(verifying->audit.journal_path);
    strings_free(&verifying->audit.kernels);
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
        const Draft *draft = drafts_for_reading(workspace, error);
        if (!draft)
            return false;
        verifying->path = xstrdup(draft_path(draft));
        verifying->audit.cache = cache_retain(draft_cache(draft));
    }
    const char *journal = invocation_value(invocation, "journal");
    verifying->audit.journal_path = journal ? xstrdup(journal) : journal_path_for(verifying->path);
    return true;
}

static bool read_audit(Workspace *workspace, const Invocation *invocation, Audit *audit,
                       Error *error)
{
    invocation_values(invocation, "kernel", &audit->kernels);
    if (!share_option(invocation, "max-regression", &audit->tolerance, error) ||
        !invocation_duration(invocation, "timeout", &audit->timeout_seconds, error))
        return false;
    audit->catalog = workspace_catalog(workspace, error);
    if (!audit->catalog || !candidates_can_run(audit->catalog, error))
        return false;
    audit->device = workspace_real_device(workspace, error);
    return audit->device != NULL;
}

static bool run_verify(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    Verifying *verifying = xmalloc(sizeof *verifying);
    *verifying = (Verifying){
        .audit = {.timeout_seconds = DEFAULT_LAUNCH_SECONDS, .tolerance = DEFAULT_TOLERANCE},
        .report = cJSON_CreateObject(),
    };
    if (!read_audit(workspace, invocation, &verifying->audit, error) ||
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
