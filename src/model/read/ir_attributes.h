// Which attributes of an IR layer count. OpenVINO reads those that an operation defines and passes
// over the rest, and Model Optimizer left many others in its files.
#pragma once

#include <stdbool.h>

// Whether OpenVINO is known to pass over the attribute. `version` is the layer's, as in "opset8".
bool ir_attribute_is_leftover(const char *type, const char *version, const char *name);
