// The times that `run` has measured. Each is found only by the device, the concrete
// layer, the kernel's source and the configuration that it was measured with.
#pragma once

#include "base/map.h"
#include "select/selector.h"

#include <time.h>

typedef struct {
    char *key;
    double time_us, share; // of a model's time
    time_t at;
} MeasuredTime;

// A zeroed one is empty.
typedef struct {
    Map positions;
    VECTOR(MeasuredTime) all;
} MeasuredTimes;

// `name` is that of a model's layer.
void times_add(MeasuredTimes *times, const char *name, const Device *device, const Choice *choice,
               double time_us, double share);
// The latest, or NULL.
const MeasuredTime *times_find(const MeasuredTimes *times, const char *name, const Device *device,
                               const Choice *choice);
MeasuredTimes times_copy(const MeasuredTimes *times);
void times_free(MeasuredTimes *times);
