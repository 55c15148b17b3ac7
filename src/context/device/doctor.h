// Checks what tunescope needs of a machine, and says how to fix what is missing.
#pragma once

#include "base/task.h"

typedef struct {
    const char *check; // "loader", "drivers", "device" or "data folder"
    char *name;        // of what was checked
    char *message;
    char *fix;    // NULL when it passed
    bool has_log; // a driver was run
    char *log;    // what it printed; may be NULL
} DoctorCheck;

typedef VECTOR(DoctorCheck) DoctorChecks;

// A failed check is no error. Whatever the result, the caller frees the checks.
bool doctor_check(Task *task, DoctorChecks *checks, Error *error);
void doctor_checks_free(DoctorChecks *checks);
