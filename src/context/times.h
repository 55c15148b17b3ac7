// The times that `bench` and `run` have measured in this session. Each is found only by the device,
// the concrete layer, the kernel's source and the configuration that it was measured with.
#pragma once

#include "base/map.h"
#include "context/context.h"

// All that a time belongs to. The caller frees it.
char *times_key(const Device *device, const Choice *choice);

typedef struct BenchTimes BenchTimes;

// The latest, or 0.
double bench_times_find(const Context *context, const Device *device, const Choice *choice);
void bench_times_add(Context *context, const Device *device, const Choice *choice, double time_us);
void bench_times_free(BenchTimes *times);

typedef struct {
    double time_us, share;
} RunTime;

typedef struct {
    Map positions;
    VECTOR(RunTime) times;
} RunTimes;

// From the data of a `run`, which may be NULL.
RunTimes run_times_read(const cJSON *run);
// For the model's layer of that name; or NULL.
const RunTime *run_times_find(const RunTimes *times, const char *name, const Device *device,
                              const Choice *choice);
void run_times_free(RunTimes *times);
