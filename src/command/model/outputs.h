// Compares a run's outputs with what was expected.
#pragma once

#include "command/command.h"
#include "model/run/compare.h"

// Adds outputs[], `matches` and `max_error`, which are null when nothing is expected. An output
// matches when no element is off by more than `tolerance` times the largest magnitude expected.
void outputs_report(const Network *network, const Array *outputs, const Array *expected,
                    const OutputTolerance *tolerance, Outcome *outcome);
