// The OpenCL API. Only a worker process may call it, since it loads the drivers.
#pragma once

#include "device/device.h"

#include <CL/cl.h>

// Returns whether `status` is CL_SUCCESS. The error is "WHAT: CL_OUT_OF_RESOURCES".
bool opencl_check(cl_int status, Error *error, const char *what, ...) PRINTF_LIKE(3, 4);

// Adds every device of every platform that the loader finds, and what failed to `problems`.
void opencl_list_devices(DeviceList *devices, Strings *problems);
// NULL when there is none at that place.
cl_device_id opencl_find_device(int platform_index, int device_index);
Device *opencl_describe_device(cl_device_id id);
// The same in every process that reaches the same hardware. The caller frees it.
char *opencl_hardware_name(cl_device_id id, const Device *device);
