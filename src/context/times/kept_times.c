#include "context/times/kept_times.h"

#include "context/cache/caches.h"
#include "tune/journal/journal.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

struct TimesReading {
    atomic_int references;
    const Device *device;
    Strings paths;
    char *version; // changes when one of the files does
    cJSON *unsaved;
    KnownTimes known;
    Roofline roofline;
};

void times_reading_release(TimesReading *reading)
{
    if (!reading || atomic_fetch_sub(&reading->references, 1) > 1)
        return;
    strings_free(&reading->paths);
    free(reading->version);
    cJSON_Delete(reading->unsaved);
    known_times_free(&reading->known);
    free(reading);
}

void kept_times_free(KeptTimes *times)
{
    times_reading_release(times->latest);
    cJSON_Delete(times->unsaved);
    baseline_free(times->baseline);
    free(times);
}

// Frees `cache_path`.
static void add_journal(char *cache_path, Strings *paths)
{
    SCOPED char *journal = journal_path_for(cache_path);
    if (!strings_contain(paths, journal))
        strings_add(paths, journal);
    free(cache_path);
}

static void add_version(const char *path, Text *version)
{
    struct stat file = {0};
    stat(path, &file);
    text_printf(version, "%s %lld %lld.%ld\n", path, (long long)file.st_size,
                (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
}

TimesReading *context_begin_reading(Context *context)
{
    const Device *device = context->device;
    const KeptTimes *times = context->times;
    if (!device)
        return NULL;
    SCOPED_STRINGS Strings paths = {0};
    add_journal(open_caches_path(context, device), &paths);
    add_journal(open_caches_tuning_path(context, device), &paths);
    timings_add_paths(device, &paths);
    SCOPED Text version = {0};
    vector_each (path, &paths)
        add_version(*path, &version);
    SCOPED char *roofline = roofline_path(device);
    add_version(roofline, &version);
    text_printf(&version, "%d", cJSON_GetArraySize(times->unsaved));
    if (times->latest && times->latest->device == device &&
        strcmp(times->latest->version, version.data) == 0)
        return NULL;
    TimesReading *reading = xmalloc(sizeof *reading);
    *reading = (TimesReading){1, device, strings_copy(&paths), xstrdup(version.data),
                              cJSON_Duplicate(times->unsaved, true)};
    return reading;
}

void times_reading_make(TimesReading *reading, const Task *task)
{
    // Whatever a simulator's clock said is no time of the device's.
    if (device_is_simulated(reading->device))
        return;
    vector_each (path, &reading->paths)
        known_times_read(&reading->known, *path, reading->device, task);
    json_each (line, reading->unsaved)
        known_times_add(&reading->known, line, reading->device);
    if (!roofline_load(reading->device, &reading->roofline))
        reading->roofline = (Roofline){0};
}

void context_keep_reading(Context *context, TimesReading *reading)
{
    times_reading_release(context->times->latest);
    context->times->latest = reading;
    context->times->changes++;
}

TimeSources context_time_sources(Context *context)
{
    const KeptTimes *times = context->times;
    TimesReading *reading = times->read_by_front ? NULL : context_begin_reading(context);
    if (reading) {
        times_reading_make(reading, NULL);
        context_keep_reading(context, reading);
    }
    TimeSources sources = {.baseline = times->baseline};
    reading = times->latest;
    if (reading && reading->device == context->device)
        sources = (TimeSources){&reading->known, reading->roofline, times->baseline, reading};
    if (times->roofline_device && times->roofline_device == context->device)
        sources.roofline = times->roofline;
    return sources;
}

TimeSources time_sources_retain(TimeSources sources)
{
    if (sources.reading)
        atomic_fetch_add(&sources.reading->references, 1);
    baseline_retain(sources.baseline);
    return sources;
}

void time_sources_release(TimeSources *sources)
{
    times_reading_release(sources->reading);
    baseline_free(sources->baseline);
    *sources = (TimeSources){0};
}

void context_keep_timings(Context *context, const Device *device, const cJSON *lines)
{
    KeptTimes *times = context->times;
    if (timings_append(device, lines, IGNORE_ERROR))
        return;
    times->unsaved = times->unsaved ? times->unsaved : cJSON_CreateArray();
    json_each (line, lines)
        cJSON_AddItemToArray(times->unsaved, cJSON_Duplicate(line, true));
}

void context_keep_roofline(Context *context, const Device *device, const Roofline *roofline)
{
    context->times->roofline_device = device;
    context->times->roofline = *roofline;
    context->times->changes++;
}

void context_pin_baseline(Context *context, Baseline *baseline)
{
    baseline_free(context->times->baseline);
    context->times->baseline = baseline;
    context->times->changes++;
}
