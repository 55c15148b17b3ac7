#include "context/times.h"

#include "layer/spec.h"

#include <inttypes.h>

struct BenchTimes {
    Map positions;
    VECTOR(double) times_us;
};

static char *join_key(int64_t device, const char *kernel, const char *fingerprint,
                      const cJSON *config, const char *spec)
{
    char *values = cJSON_PrintUnformatted(config);
    char *key = xasprintf("%" PRId64 " %s %s %s %s", device, kernel, fingerprint, values, spec);
    free(values);
    return key;
}

char *times_key(const Device *device, const Choice *choice)
{
    const Kernel *kernel = choice->kernel;
    cJSON *config = config_to_json(kernel, &choice->config);
    char *spec = spec_format(&choice->layer);
    char *key = join_key(device->index, kernel->name, kernel->fingerprint, config, spec);
    free(spec);
    cJSON_Delete(config);
    return key;
}

double bench_times_find(const Context *context, const Device *device, const Choice *choice)
{
    const BenchTimes *known = context->bench_times;
    if (!known)
        return 0;
    size_t position;
    char *key = times_key(device, choice);
    bool found = map_get(&known->positions, key, &position);
    free(key);
    return found ? known->times_us.items[position] : 0;
}

void bench_times_add(Context *context, const Device *device, const Choice *choice, double time_us)
{
    if (!context->bench_times)
        context->bench_times = xcalloc(1, sizeof *context->bench_times);
    BenchTimes *known = context->bench_times;
    char *key = times_key(device, choice);
    map_set(&known->positions, key, known->times_us.count);
    vector_push(&known->times_us, time_us);
    free(key);
}

void bench_times_free(BenchTimes *times)
{
    if (!times)
        return;
    map_free(&times->positions);
    vector_free(&times->times_us);
    free(times);
}

// Takes over `key`.
static char *with_name(char *key, const char *name)
{
    char *named = xasprintf("%s\n%s", key, name);
    free(key);
    return named;
}

RunTimes run_times_read(const cJSON *run)
{
    RunTimes times = {0};
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(run, "layers")) {
        char *key = with_name(join_key(json_integer(run, "device_index"),
                                       json_string(row, "kernel"), json_string(row, "fingerprint"),
                                       json_get(row, "config"), json_string(row, "layer")),
                              json_string(row, "name"));
        map_set(&times.positions, key, times.times.count);
        vector_push(&times.times,
                    (RunTime){json_number(row, "time_us"), json_number(row, "share")});
        free(key);
    }
    return times;
}

const RunTime *run_times_find(const RunTimes *times, const char *name, const Device *device,
                              const Choice *choice)
{
    if (!times->times.count || !choice->kernel)
        return NULL;
    size_t position;
    char *key = with_name(times_key(device, choice), name);
    bool found = map_get(&times->positions, key, &position);
    free(key);
    return found ? &times->times.items[position] : NULL;
}

void run_times_free(RunTimes *times)
{
    map_free(&times->positions);
    vector_free(&times->times);
}
