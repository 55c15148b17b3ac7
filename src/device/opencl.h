// The OpenCL API. The ICD loader is opened at run time, so that everything but running kernels
// works on a machine without one. Only a worker may call the API, since a call loads the drivers.
#pragma once

#include "base/error.h"

#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(each) \
    each(GetPlatformIDs) each(GetPlatformInfo) each(GetDeviceIDs) each(GetDeviceInfo) \
    each(CreateContext) each(ReleaseContext) \
    each(CreateCommandQueue) each(Flush) each(Finish) each(ReleaseCommandQueue) \
    each(CreateBuffer) each(CreateSubBuffer) each(RetainMemObject) each(ReleaseMemObject) \
    each(EnqueueReadBuffer) each(EnqueueWriteBuffer) each(EnqueueFillBuffer) \
    each(CreateProgramWithSource) each(BuildProgram) each(GetProgramBuildInfo) \
    each(ReleaseProgram) \
    each(CreateKernel) each(GetKernelInfo) each(GetKernelWorkGroupInfo) each(SetKernelArg) \
    each(EnqueueNDRangeKernel) each(ReleaseKernel) \
    each(WaitForEvents) each(GetEventInfo) each(GetEventProfilingInfo) each(RetainEvent) each(ReleaseEvent)
// clang-format on

#define OPENCL_MEMBER(name) __typeof__(cl##name) *(name);

// After opencl_load, cl.Finish is clFinish, and so on.
extern struct OpenCL {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
} cl;

// Does nothing once `cl` is filled.
bool opencl_load(Error *error);
// Returns whether `status` is CL_SUCCESS. The error is "WHAT: CL_OUT_OF_RESOURCES".
bool opencl_check(cl_int status, Error *error, const char *what, ...) PRINTF_LIKE(3, 4);
