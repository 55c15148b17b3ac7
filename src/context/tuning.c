#include "context/tuning.h"

#include "base/clock.h"
#include "base/file.h"
#include "context/caches.h"
#include "tune/journal/journal.h"

#include <string.h>

static bool store_in_context(void *context, Task *task, const DeviceGroup *group, Winner *winners,
                             size_t count, const StoreRules *rules, Error *error)
{
    return open_caches_store(context, task, group->cache_path, winners, count, rules, error);
}

bool request_init(TuneRequest *request, Context *context, Error *error)
{
    *request = (TuneRequest){
        .started = clock_now(),
        .forced = strings_copy(&context->forced),
        .denied = strings_copy(&context->denied),
        .seed = 1,
        .timeout_seconds = DEFAULT_LAUNCH_SECONDS,
        .store = store_in_context,
        .store_context = context,
    };
    request->catalog = context_catalog(context, error);
    return request->catalog != NULL;
}

static DeviceGroup *group_of(const TuneRequest *request, const Device *device)
{
    vector_each (group, &request->groups) {
        const Device *first = group->devices.items[0];
        if (strcmp(first->name, device->name) == 0 && strcmp(first->driver, device->driver) == 0 &&
            first->compute_units == device->compute_units)
            return group;
    }
    return NULL;
}

bool request_add_device(TuneRequest *request, Context *context, const Device *device,
                        const char *journal_path, Error *error)
{
    DeviceGroup *group = group_of(request, device);
    if (group) {
        vector_each (known, &group->devices)
            if (*known == device)
                return true;
        vector_push(&group->devices, device);
        return true;
    }
    vector_push(&request->groups,
                (DeviceGroup){.cache_path = open_caches_tuning_path(context, device)});
    group = vector_last(&request->groups);
    vector_push(&group->devices, device);
    group->journal_path =
        journal_path ? xstrdup(journal_path) : journal_path_for(group->cache_path);
    if (file_is_same(group->journal_path, group->cache_path))
        return error_set(error, ERROR_USAGE, "%s can't be both the cache and the journal",
                         group->cache_path);
    // An open cache may have edits, such as pins, that the file doesn't have yet.
    const Draft *draft = open_caches_find(context, group->cache_path);
    if (draft)
        group->cache = cache_retain(draft_cache(draft));
    if (!context->offline_disabled)
        group->offline = cache_retain(open_caches_offline(context, device));
    return true;
}

TuneProgress *request_open_progress(const TuneRequest *request, Context *context,
                                    TuneProgress **shown)
{
    open_caches_return_to_tuned(context);
    tune_progress_free(*shown);
    *shown = tuner_new_progress(request);
    return *shown;
}

bool request_run(TuneRequest *request, Task *task, TuneProgress *progress, cJSON *report,
                 Error *error)
{
    bool ok = tune_request_load(request, error);
    vector_each (group, &request->groups)
        ok = ok &&
             open_caches_check_tunable(group->cache, group->cache_path, group->devices.items[0],
                                       request->catalog, request->overwrite, error) &&
             open_caches_check_writable(group->cache_path, error);
    return ok && tuner_run(request, task, progress, report, error);
}
