// Draws the parameters of a test case at random.
#pragma once

#include "base/random.h"
#include "catalog/kernel.h"
#include "layer/case_params.h"

// Kinds, types and layouts come from the kernel's key. Sizes favour odd ones and those next to
// multiples of 8 and 16.
CaseParams case_params_draw(const Kernel *kernel, Random *random);
// Draws one group of related params again.
void case_params_redraw_some(CaseParams *case_params, const Kernel *kernel, Random *random);
