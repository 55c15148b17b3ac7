// Draws test cases that a kernel claims to handle, however narrow its constraints. Each is
// steered towards whatever of its key and its tunables' values the earlier ones left out.
#pragma once

#include "check/case_draw.h"
#include "check/coverage.h"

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
