// The OpenCL API. The ICD loader is opened at run time, so that everything but running kernels
// works on a machine without one. A call loads the drivers, so the main process makes none.
#pragma once

#include "base/error.h"

// For clEnqueueMarker, whose successor a driver of OpenCL 1.1 lacks.
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>

// clang-format off
#define OPENCL_FUNCTIONS(each) \
    each(GetPlatformIDs) each(GetPlatformInfo) each(GetDeviceIDs) each(GetDeviceInfo) \
    each(CreateContext) each(GetContextInfo) each(RetainContext) each(ReleaseContext) \
    each(CreateCommandQueue) each(GetCommandQueueInfo) each(Flush) each(Finish) \
    each(EnqueueMarker) each(RetainCommandQueue) each(ReleaseCommandQueue) \
    each(CreateBuffer) each(CreateSubBuffer) each(RetainMemObject) each(ReleaseMemObject) \
    each(GetMemObjectInfo) each(EnqueueCopyBuffer) \
    each(EnqueueReadBuffer) each(EnqueueWriteBuffer) each(EnqueueFillBuffer) \
    each(CreateImage) each(EnqueueReadImage) each(EnqueueWriteImage) \
    each(CreateSampler) each(ReleaseSampler) each(GetKernelArgInfo) \
    each(CreateProgramWithSource) each(BuildProgram) each(GetProgramBuildInfo) \
    each(ReleaseProgram) each(GetProgramInfo) each(CreateProgramWithBinary) \
    each(CreateKernel) each(GetKernelInfo) each(GetKernelWorkGroupInfo) each(SetKernelArg) \
    each(EnqueueNDRangeKernel) each(ReleaseKernel) \
    each(WaitForEvents) each(GetEventInfo) each(GetEventProfilingInfo) each(RetainEvent) each(ReleaseEvent)
// clang-format on

#define OPENCL_MEMBER(name) __typeof__(cl##name) *(name);

// After opencl_load, cl.Finish is clFinish, and so on.
extern struct OpenCL {
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
} cl;

// Does nothing once `cl` is filled. Any thread may call it.
bool opencl_load(Error *error);
// Returns whether `status` is CL_SUCCESS. The error is "WHAT: CL_OUT_OF_RESOURCES".
bool opencl_check(cl_int status, Error *error, const char *what, ...) PRINTF_LIKE(3, 4);
