// The changes between two compiles, or between two files of counters.
#pragma once

#include "openvino/counters.h"
#include "openvino/layer_changes.h"

// It points into what was compared.
typedef struct {
    LayerChanges changes;
    VECTOR(ComparedLayer) layers; // of the first side, then of the second
    Strings outputs;
} RunComparison;

RunComparison run_comparison_of_compiles(const OvCompiled *a, const OvCompiled *b);
// First drops their idle layers: a graph leaves out those that were fused away.
RunComparison run_comparison_of_counters(OvCounters *a, OvCounters *b);
void run_comparison_free(RunComparison *comparison);
