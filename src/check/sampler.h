// Draws test cases that a kernel claims to handle, however narrow its constraints. Each is
// steered towards whatever of its key and its tunables' values the earlier ones left out.
#pragma once

#include "base/random.h"
#include "catalog/kernel.h"
#include "check/coverage.h"
#include "layer/case_params.h"

typedef struct {
    CaseParams case_params;
    Layer layer;
    Config config;
} TestCase;

typedef struct {
    const Kernel *kernel;
    const Device *device;
    int64_t most_work; // multiply-adds, or elements; exceeded only where the constraints demand it
    Random random;
    Numbers numbers;                      // those that the constraints mention
    VECTOR(const char *) refused_options; // no case has a configuration with one of these
    int64_t drawn;
    KernelCoverage covered;
} Sampler;

// The same seed gives a kernel the same cases, whatever other kernels there are.
Sampler sampler_new(const Kernel *kernel, const Device *device, uint64_t seed, int64_t most_work);
// When it finds none, it returns false with the nearest miss, whose layer may have no size.
bool sampler_next(Sampler *sampler, TestCase *test);
void sampler_free(Sampler *sampler);

// Makes the layer from the case's parameters. Returns whether the kernel claims it, in that
// configuration.
bool test_case_complete(TestCase *test, const Kernel *kernel, const Device *device);

// shrink.c: makes a failing test case as plain and small as it can be while it still fails.

typedef enum { PROBE_PASSES, PROBE_FAILS, PROBE_STOP } ProbeResult;

// Runs a case. PROBE_STOP ends the shrinking with what it has.
typedef ProbeResult (*Probe)(const TestCase *test, void *context);

// Leaves in `test` the last case that failed. Only cases that the kernel claims are probed, each
// once, and in the same configuration where that fits.
void shrink_case(TestCase *test, const Kernel *kernel, const Device *device, Probe probe,
                 void *context);

// case_draw.c: draws the parameters of a test case at random.
// Kinds, types and layouts come from the kernel's key. Sizes favour odd ones and those next to
// multiples of 8 and 16.
CaseParams case_params_draw(const Kernel *kernel, Random *random);
// Draws one group of related params again.
void case_params_redraw_some(CaseParams *case_params, const Kernel *kernel, Random *random);
