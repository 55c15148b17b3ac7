// What the host works out from inputs that operators take as weights or as positions. The time of
// an inference leaves it out, so it is kept small, and listed.
#pragma once

#include "model/lower/lowering.h"

// For a node that has its outputs. Lists it if the host did its work, and hands the results to the
// device where the nodes after it can run there.
void host_work_finish_node(Lowering *lowering);
