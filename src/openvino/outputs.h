// Whether a model's outputs have stayed the same under other kernels.
#pragma once

#include "openvino/compile.h"

// The worst element's error as a share of the tolerance, which depends on the precision that `want`
// computes in: above 1 they differ. Then `where`, if given, is set to a line for the caller to
// free.
double openvino_output_error(const OvCompiled *want, const OvCompiled *got, char **where);
// Why that comparison could miss a wrong kernel, or NULL. `other` ran on other inputs.
const char *openvino_outputs_blind(const OvCompiled *want, const OvCompiled *other);
