#include "context/bench/times.h"

#include "layer/spec.h"

static char *key_of(const char *name, const Device *device, const Choice *choice)
{
    const Kernel *kernel = choice->kernel;
    SCOPED char *config = config_format(kernel, &choice->config),
                *spec = spec_format(&choice->layer);
    return xasprintf("%d %s %s %s %s\n%s", device->index, kernel->name, kernel->fingerprint, config,
                     spec, name);
}

static void add(MeasuredTimes *times, MeasuredTime time)
{
    map_set(&times->positions, time.key, times->all.count);
    vector_push(&times->all, time);
}

void times_add(MeasuredTimes *times, const char *name, const Device *device, const Choice *choice,
               double time_us, double share)
{
    add(times, (MeasuredTime){key_of(name, device, choice), time_us, share, time(NULL)});
}

const MeasuredTime *times_find(const MeasuredTimes *times, const char *name, const Device *device,
                               const Choice *choice)
{
    if (!times->all.count || !choice->kernel)
        return NULL;
    size_t position;
    SCOPED char *key = key_of(name, device, choice);
    return map_get(&times->positions, key, &position) ? &times->all.items[position] : NULL;
}

MeasuredTimes times_copy(const MeasuredTimes *times)
{
    MeasuredTimes copy = {0};
    vector_each (time, &times->all)
        add(&copy, (MeasuredTime){xstrdup(time->key), time->time_us, time->share, time->at});
    return copy;
}

void times_free(MeasuredTimes *times)
{
    vector_each (time, &times->all)
        free(time->key);
    vector_free(&times->all);
    map_free(&times->positions);
    *times = (MeasuredTimes){0};
}
