// The default strategy. Trials go to the kernel that could most plausibly be the fastest and, in
// its space, to the point where the surrogate expects the largest improvement.
#pragma once

#include "tune/search/search.h"

// An optimistic guess of how much slower than the layer's best the kernel is, as a logarithm.
double guided_rank(const Search *search, const KernelSearch *kernel);
// Returns false when it has nothing to go on, or finds no open point.
bool guided_propose(Search *search, KernelSearch *kernel, Point *point);
