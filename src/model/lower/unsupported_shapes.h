// Carries shapes across a node that can't run, so that the layers after it can still be tuned.
#pragma once

#include "model/lower/lowering.h"

// Gives each output that has no operand yet whatever shape can be known without the node.
void unsupported_shapes_infer(Lowering *lowering);
