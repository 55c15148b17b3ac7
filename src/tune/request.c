// The part of tuner.h that completes and frees a request.
#include "tune/tuner.h"

#include "base/file.h"
#include "tune/journal/journal.h"

#include <string.h>

#define DEFAULT_BUDGET_SECONDS 30.0

bool tune_request_add_device(TuneRequest *request, const Device *device, char *store_path,
                             const char *journal_path, Error *error)
{
    vector_each (group, &request->groups) {
        const Device *first = group->devices.items[0];
        if (strcmp(first->name, device->name) != 0 || strcmp(first->driver, device->driver) != 0 ||
            first->compute_units != device->compute_units)
            continue;
        free(store_path);
        vector_each (known, &group->devices)
            if (*known == device)
                return true;
        vector_push(&group->devices, device);
        return true;
    }
    DeviceGroup group = {
        .store_path = store_path,
        .journal_path = journal_path ? xstrdup(journal_path) : journal_path_for(store_path),
    };
    vector_push(&group.devices, device);
    vector_push(&request->groups, group);
    return !file_is_same(group.journal_path, store_path) ||
           error_set(error, ERROR_USAGE, "%s can't be both the cache and the journal", store_path);
}

void tune_request_default_budget(TuneRequest *request)
{
    if (request->budget_seconds == 0 && !request->most_trials &&
        request->strategy != STRATEGY_EXHAUSTIVE)
        request->budget_seconds = DEFAULT_BUDGET_SECONDS;
}

void tune_request_free(TuneRequest *request)
{
    vector_each (group, &request->groups) {
        vector_free(&group->devices);
        free(group->store_path);
        free(group->journal_path);
    }
    vector_free(&request->groups);
}
