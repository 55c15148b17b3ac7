// The graph's inputs: which carry data and which parameters, and what shape each has.
#pragma once

#include "model/lower/lowering.h"

// Sets the network's inputs and its type. The arguments are network_build's.
bool inputs_resolve(Network *network, const NetworkSettings *settings, const Array *given,
                    Error *error);
// If the lowering's inputs aren't the file's, gives a new base the file's batch, or where that is
// already so, the file's other sizes.
bool inputs_make_base(Lowering *lowering, Lowering *base);
// Gives them their operands.
void inputs_add_operands(Lowering *lowering);
