#include "tune/result.h"

static const char *const endings[] = {"complete", "budget", "stopped", "interrupted"};
const Names tune_ending_names = NAMES("ending", endings);

bool tune_result_is_failure(const TuneResult *result)
{
    return result->failed > 0 ||
           (result->unreached > 0 && result->winners == 0 && result->ending == ENDING_BUDGET);
}

void tune_result_join(TuneResult *result, TuneResult *later)
{
    vector_each (item, &later->items)
        vector_push(&result->items, *item);
    later->items.count = 0;
    for (size_t i = 0; i < later->groups.count; i++) {
        GroupResult *group = &result->groups.items[i], *more = &later->groups.items[i];
        group->default_time_us += more->default_time_us;
        group->time_us += more->time_us;
        group->latest_us += more->latest_us;
    }
    result->winners += later->winners;
    result->failed += later->failed;
    result->unreached += later->unreached;
    result->trials += later->trials;
    result->seconds += later->seconds;
    if (later->ending != ENDING_COMPLETE)
        result->ending = later->ending;
    tune_result_free(later);
}

void tune_result_free(TuneResult *result)
{
    vector_each (item, &result->items)
        item_progress_free(item);
    vector_each (group, &result->groups) {
        free(group->device);
        free(group->store_path);
        free(group->journal_path);
    }
    vector_free(&result->items);
    vector_free(&result->groups);
}
