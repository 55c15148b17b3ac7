// Makes a failing test case as plain and small as it can be while it still fails.
#pragma once

#include "check/sampler.h"

typedef enum { PROBE_PASSES, PROBE_FAILS, PROBE_STOP } ProbeResult;

// Runs a case. PROBE_STOP ends the shrinking with what it has.
typedef ProbeResult (*Probe)(const TestCase *test, void *context);

// Leaves in `test` the last case that failed. Only cases that the kernel claims are probed, each
// once, and in the same configuration where that fits.
void shrink_case(TestCase *test, const Kernel *kernel, const Device *device, Probe probe,
                 void *context);
