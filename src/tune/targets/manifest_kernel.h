// The kernel of a manifest or of a problem, as the tuner sees it.
#pragma once

#include "catalog/kernel.h"
#include "tune/config.h"

// The kernel must outlive it. The caller frees its tunables.
TuneKernel tune_kernel_of(const Kernel *kernel);
