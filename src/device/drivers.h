// The OpenCL drivers that the ICD loader would load, found without loading any, and what can be
// wrong with them.
#pragma once

#include "base/error.h"
#include "base/vector.h"

// What a fix depends on.
typedef enum {
    DRIVER_NO_LOADER,
    DRIVER_BAD_ICD_FILE,
    DRIVER_BAD_LIBRARY,
    DRIVER_CRASHED,
    DRIVER_HANGS,
    DRIVER_NO_DEVICE,
    DRIVER_UNFIT_DEVICE,
    DRIVER_FAULT_COUNT,
} DriverFault;

typedef struct {
    DriverFault fault;
    char *message;
    char *log; // what the driver printed, or NULL
} DriverProblem;

typedef VECTOR(DriverProblem) DriverProblems;

void driver_problems_add(DriverProblems *problems, DriverFault fault, const char *format, ...)
    PRINTF_LIKE(3, 4);
void driver_problems_free(DriverProblems *problems);

// Opens the ICD loader for good, which loads no driver, and returns its path.
const char *drivers_open_loader(Error *error);
// Adds each driver's library, and a problem for each .icd file that names none.
void drivers_find(Strings *libraries, DriverProblems *problems);
// This process's environment, changed so that the loader sees only that library; unchanged for
// NULL.
Strings drivers_environment(const char *library);
// The folder, file or library where the loader is told to look.
const char *drivers_place(void);

// Of the environment variables that change what a driver does: a hash, since the values may be
// private. Which devices a job is given changes no driver. The caller frees it.
char *driver_settings_hash(void);

#define DRIVERS_LOADER "libOpenCL.so.1"
#define DRIVERS_AMD_ADVICE                                                                     \
    "AMD GPUs need ROCm's OpenCL, or Mesa 23.1 or later with RUSTICL_ENABLE=radeonsi; Debian " \
    "12's Mesa is too old"
// What to install, for a machine without a loader and for one without a device.
extern const char drivers_loader_advice[], drivers_advice[];
