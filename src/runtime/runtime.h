// An OpenCL context in this process, on which plans are built and launched. It is a worker's, or
// that of a program which links the library: tunescope's own main process never has one.
#pragma once

#include "device/device.h"
#include "device/opencl.h"

typedef struct {
    const Device *device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue; // in order
    bool aborted;           // a command ended abnormally
    struct ProgramCache *programs;
} Runtime;

// Releases the context, the queue and the programs. Any of them may be missing.
void runtime_close(Runtime *runtime);

// Waits for everything queued. `last`, unless it is NULL, is the last launch's event: clFinish
// succeeds even when a command ended abnormally, which only its event tells.
bool runtime_finish(Runtime *runtime, cl_event last, Error *error);
// Fails for an event's negative status.
bool runtime_check_state(Runtime *runtime, cl_int state, Error *error);
// Queues it, and may not wait.
cl_int runtime_fill(Runtime *runtime, cl_mem memory, size_t offset, size_t bytes, uint8_t byte);

// The runtime keeps the latest programs, and may drop this one at the next build; kernels keep it
// alive. Appends the build log to `log`, which may be NULL.
cl_program program_build(Runtime *runtime, const char *source, const char *options, Text *log,
                         Error *error);
// The line to quote from its build log, which may be empty. The caller frees it.
char *program_first_error(const Runtime *runtime, cl_program program);
void programs_free(Runtime *runtime);
