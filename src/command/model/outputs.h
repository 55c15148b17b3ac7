// Compares a run's outputs with what was expected.
#pragma once

#include "command/command.h"
#include "model/network.h"

// Adds outputs[], `matches` and `max_error`, which are null when nothing is expected. An output
// matches when no element is off by more than `tolerance` times the largest magnitude expected.
void outputs_report(const Network *network, const Array *outputs, const Array *expected,
                    double tolerance, Outcome *outcome);
