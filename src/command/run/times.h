// The latest time that `bench` measured for each device, concrete layer and kernel.
#pragma once

#include "command/workspace.h"

typedef struct {
    int64_t index; // of the configuration
    double time_us, spread_us;
} BenchTime;

typedef struct BenchTimes BenchTimes;

// NULL when there is none. Valid until the next command.
const BenchTime *bench_times_find(const Workspace *workspace, const Device *device,
                                  const Layer *layer, const Kernel *kernel);
void bench_times_add(Workspace *workspace, const Device *device, const Layer *layer,
                     const Kernel *kernel, BenchTime time);
void bench_times_free(BenchTimes *times);
