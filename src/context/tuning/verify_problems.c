// The part of a cache's verification that needs open problems: a cache has only their winners.
#include "context/tuning/verify_job.h"

#include "problem/bench.h"

#include <string.h>

static void conclude(VerifiedEntry *entry, ProblemBenchRow *row)
{
    entry->reason = xstrdup(row->done ? row->result.reason : row->refusal);
    entry->result = !row->done ? (row->refusal ? VERIFIED_BROKEN : VERIFIED_NOT_YET)
                    : row->result.status == TRIAL_WRONG                       ? VERIFIED_WRONG
                    : row->result.status != TRIAL_OK                          ? VERIFIED_BROKEN
                    : baseline_regressed(&row->baseline, &row->result.timing) ? VERIFIED_SLOWER
                                                                              : VERIFIED_OK;
    entry->ran = row->done;
    entry->trial = row->result;
    entry->problem_size = row->size;
    entry->candidate.config = row->choice.config;
    row->result = (TrialResult){0};
}

// Returns the entry of this version of the problem, if there is one. Without, its others are stale.
static VerifiedEntry *find_entry(CacheVerification *verification, const ProblemSize *size,
                                 bool is_stale)
{
    SCOPED char *name = problem_record_name(size);
    vector_each (entry, &verification->entries) {
        if (entry->is_problem && strcmp(entry->spec, name) == 0) {
            entry->stale = is_stale;
            return entry;
        }
    }
    vector_each (entry, &verification->entries)
        entry->stale |= entry->is_problem && strcmp(entry->key, size->key) == 0;
    return NULL;
}

bool verify_job_run_problems(VerifyJob *job, Task *task, Error *error)
{
    CacheVerification *verification = &job->verification;
    SCOPED_WITH(problem_bench_free) ProblemBenchRows rows = {0};
    SCOPED VECTOR(VerifiedEntry *) entries = {0};
    for (size_t i = 0; i < job->problems->rows.count; i++) {
        const ProblemSize *size = job->problems->rows.items[i];
        ProblemWinner winner = problem_find_winner(job->cache, size, verification->device);
        VerifiedEntry *entry = find_entry(verification, size, winner.stale);
        if (!entry)
            continue;
        vector_push(&entries, entry);
        vector_push(&rows,
                    (ProblemBenchRow){
                        job->problems->names.items[i],
                        size,
                        {winner.config, winner},
                        .baseline = {winner.time_us, winner.spread_us, verification->tolerance},
                        .refusal = winner.found ? NULL : xstrdup(winner.stale)});
    }
    SCOPED_WITH(bench_free) Bench settings = bench_new();
    settings.device = verification->device;
    settings.timeout = verification->timeout_seconds;
    bool ok = problem_bench_run(&rows, &settings, task, error);
    for (size_t i = 0; i < rows.count; i++)
        conclude(entries.items[i], &rows.items[i]);
    cache_verification_count(verification);
    return ok || error->code == ERROR_INTERRUPTED;
}
