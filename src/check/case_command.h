// The command line that repeats a failed case.
#pragma once

#include "check/check_run.h"

// The caller frees it.
char *case_bench_command(const Kernel *kernel, const Device *device, const TestCase *test);
