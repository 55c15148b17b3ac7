#include "command/run/times.h"

#include "base/map.h"
#include "layer/spec.h"

struct BenchTimes {
    Map positions;
    VECTOR(BenchTime) times;
};

// With the fingerprint, so that an edited kernel starts without a time.
static char *key_of(const Device *device, const Layer *layer, const Kernel *kernel)
{
    char *spec = spec_format(layer);
    char *key = xasprintf("%d %s %s %s", device->index, kernel->name, kernel->fingerprint, spec);
    free(spec);
    return key;
}

const BenchTime *bench_times_find(const Workspace *workspace, const Device *device,
                                  const Layer *layer, const Kernel *kernel)
{
    const BenchTimes *known = workspace->bench_times;
    if (!known)
        return NULL;
    size_t position;
    char *key = key_of(device, layer, kernel);
    bool found = map_get(&known->positions, key, &position);
    free(key);
    return found ? &known->times.items[position] : NULL;
}

void bench_times_add(Workspace *workspace, const Device *device, const Layer *layer,
                     const Kernel *kernel, BenchTime time)
{
    if (!workspace->bench_times)
        workspace->bench_times = xcalloc(1, sizeof *workspace->bench_times);
    BenchTimes *known = workspace->bench_times;
    char *key = key_of(device, layer, kernel);
    map_set(&known->positions, key, known->times.count);
    vector_push(&known->times, time);
    free(key);
}

void bench_times_free(BenchTimes *times)
{
    if (!times)
        return;
    map_free(&times->positions);
    vector_free(&times->times);
    free(times);
}
