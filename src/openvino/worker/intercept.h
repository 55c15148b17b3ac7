// The worker exports a few OpenCL functions, so the plugin's calls pass through them on their way
// to the ICD loader. They show it one device, and record what it builds and launches.
#pragma once

#include "base/vector.h"
#include "device/opencl.h"

typedef struct {
    char *entry_point;
    const char *source, *options; // "" for a kernel that came as a binary
    size_t global[3], local[3];
    cl_event event;
} InterceptedLaunch;

typedef VECTOR(InterceptedLaunch) InterceptedLaunches;

bool intercept_start(int platform_index, int device_index, Error *error);
// Those since the last call.
InterceptedLaunches intercept_take_launches(void);
// Negative when the driver doesn't tell.
double intercept_time_us(const InterceptedLaunch *launch);
void intercept_free(InterceptedLaunches *launches);

// OpenVINO's counters name layers, but not their launches. While this is on, a launch seems to
// last for a time that tells its position, and any other command for none.
void intercept_number_launches(bool on);
// How many launches add up to that time, and the position of the first.
size_t intercept_decode(int64_t time_us, size_t *first);
