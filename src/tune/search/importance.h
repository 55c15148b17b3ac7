// Which tunables matter: how much of the variation in a kernel's times each one explains.
#pragma once

#include "tune/search/search.h"

// Sets a share for each dimension; they add up to 1. Returns false when the trials are too few, or
// nothing explains them.
bool importance_of(const KernelSearch *kernel, double shares[MAX_DIMENSIONS]);
