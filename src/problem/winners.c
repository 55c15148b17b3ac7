#include "problem/winners.h"

#include "problem/rules.h"

#include <inttypes.h>
#include <string.h>

char *problem_record_name(const ProblemSize *size)
{
    return xasprintf("%s #%s", size->key, size->kernel.fingerprint);
}

static bool has_record_of(const cJSON *value, const Device *device)
{
    json_each (record, value_records(value))
        if (strcmp(json_string(record, "device"), device->name) == 0)
            return true;
    return false;
}

static ProblemWinner winner_of(const CacheAnswer *answer, const ProblemSize *size,
                               const Device *device)
{
    const CacheRecord *record = &answer->record;
    const Kernel *kernel = &size->kernel;
    if (answer->match == MATCH_OTHER)
        return (ProblemWinner){
            .stale = has_record_of(answer->value, device)
                         ? "the source, the data or the problem has changed since it was tuned"
                         : NULL};
    if (answer->match != MATCH_RECORD || !record->config)
        return (ProblemWinner){.stale = "its entry was written by hand, and was never verified"};
    ProblemWinner winner = {
        .time_us = record->time_us, .spread_us = record->spread_us, .pinned = record->pinned};
    if ((size_t)cJSON_GetArraySize(record->config) != kernel->tunables.count ||
        !config_apply_json(kernel, record->config, &winner.config, IGNORE_ERROR))
        winner.stale = "the tunables no longer have the winner's values";
    else if (!problem_config_fits(size, device, &winner.config, NULL))
        winner.stale = "the winner is now ruled out";
    winner.found = !winner.stale;
    if (winner.found && strcmp(record->driver, device->driver) != 0)
        winner.stale = "it was tuned with another driver";
    return winner;
}

static const CacheEntry *find_entry(const Cache *cache, const ProblemSize *size,
                                    const Device *device)
{
    SCOPED char *units = xasprintf("%" PRId64, device->compute_units);
    return cache ? cache_find(cache, (CacheAddress){units, PROBLEM_SECTION, size->key}) : NULL;
}

ProblemWinner problem_find_winner(const Cache *cache, const ProblemSize *size, const Device *device)
{
    SCOPED char *name = problem_record_name(size);
    const CacheEntry *entry = find_entry(cache, size, device);
    CacheAnswer answer;
    if (!entry || !record_resolve(cache, entry, device->name, name, &answer))
        return (ProblemWinner){0};
    ProblemWinner winner = winner_of(&answer, size, device);
    answer_free(&answer);
    return winner;
}

void problem_lint_winner(const Cache *cache, const ProblemSize *size, const Device *device,
                         Findings *findings)
{
    const char *stale = problem_find_winner(cache, size, device).stale;
    if (stale)
        findings_add(findings, LINT_STALE_WINNER, false, find_entry(cache, size, device), "%s",
                     stale);
}

bool problem_check_cache(const Cache *cache, const char *path, Error *error)
{
    return cache_format(cache) != FORMAT_FLAT ||
           error_set(error, ERROR_INPUT,
                     "can't tune into %s: it is a flat cache or no cache at all; name another file "
                     "with --cache",
                     path);
}

bool problem_choose(const Cache *cache, const ProblemSize *size, const Device *device,
                    ProblemChoice *choice, Error *error)
{
    choice->winner = problem_find_winner(cache, size, device);
    choice->config = choice->winner.config;
    return choice->winner.found || problem_default_config(size, device, &choice->config, error);
}
