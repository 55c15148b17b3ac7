// An OpenCL driver that describes a profile's device, and builds and runs nothing. OpenVINO chooses
// its kernels on it as it would on that device.
#pragma once

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300

#include "device/device.h"

#include <CL/cl_icd.h>
#include <stdatomic.h>
#include <string.h>

// Nearly every function ignores most of what the API passes it.
#pragma GCC diagnostic ignored "-Wunused-parameter"

// Every kind of handle is one of these.
typedef struct NullObject {
    const cl_icd_dispatch *dispatch;
    atomic_uint references;
    struct NullObject
        *parent; // retained: a sub-buffer's buffer, a kernel's program, an event's queue
    char *bytes; // memory, a program's source, or a kernel's name
    size_t size;
    bool owns_bytes;
    cl_image_desc image;
    char *options;       // of a program
    cl_bitfield flags;   // of memory or a queue; an event's command
    cl_ulong start, end; // of an event; `end` is also a kernel's duration
} NullObject;

extern cl_icd_dispatch null_dispatch;
extern NullObject null_platform, null_device, null_context;

// Where a query wants its answer.
typedef struct {
    size_t room;
    void *value;
    size_t *size;
} NullQuery;

cl_int null_answer(NullQuery query, const void *value, size_t size);
cl_int null_answer_text(NullQuery query, const char *text);
#define NULL_ANSWER(query, Type, ...) null_answer(query, &(Type){__VA_ARGS__}, sizeof(Type))

void *null_object_new(void *parent, cl_int *status);
// Ends a command that took that long.
cl_int null_complete(cl_command_queue queue, cl_command_type type, cl_ulong nanoseconds,
                     cl_event *event);

// Each fills its part of null_dispatch.
void null_add_objects(void);
void null_add_memory(void);
void null_add_programs(void);

// The two functions that a build of the driver chooses: see simulation.c.
Device *null_load_device(void);
cl_ulong null_kernel_nanoseconds(const char *source, const char *options, const char *entry_point);
