// The part of run.h that keeps what comparisons have measured, which the journal doesn't have.
#include "tune/journal/timings.h"
#include "tune/run/run.h"

static void add_lines(const TuneItem *item, const FinishedTrials *trials, cJSON *lines)
{
    vector_each (trial, trials) {
        if (!trial->confirmed || trial->status != TRIAL_OK)
            continue;
        const TuneConfig *config = &trial->config;
        cJSON *line = journal_line(
            &(JournalTrial){config, item->info.device, target_is_default(&item->info, config)},
            &(TrialResult){.timing = {trial->time_us, trial->spread_us}});
        if (tune_config_equal(config, &item->info.baseline))
            cJSON_AddTrueToObject(line, TIMINGS_UNTUNED);
        timings_add_line(lines, line, TIMED_BY_COMPARISON);
    }
}

void keep_comparisons(const TuneRun *run)
{
    vector_each (group, &run->request->groups) {
        SCOPED_JSON cJSON *lines = cJSON_CreateArray();
        vector_each (item, &run->items) {
            if ((*item)->info.group != group)
                continue;
            add_lines(*item, &(*item)->finished, lines);
            add_lines(*item, &(*item)->untuned_trials, lines);
        }
        // Without them, the journal's own times are shown.
        timings_append(group->devices.items[0], lines, IGNORE_ERROR);
    }
}
