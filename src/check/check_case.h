// Checks a kernel on its next random case, and shrinks the case if it is the first to fail.
#pragma once

#include "check/check_run.h"

// Several threads may check one kernel. Fails when the wait ends or the device is lost.
bool check_next_case(const CheckRun *run, KernelCheck *check, Worker *worker, const Wait *wait,
                     Error *error);
