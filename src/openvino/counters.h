// What a run of OpenVINO left behind: benchmark_app's counters (the text of -pc and -pcsort, and
// the CSV and JSON reports, of the Python and the C++ tool), or an execution graph.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

enum { OV_MOST_COUNTER_BYTES = 64 << 20, OV_MOST_COUNTERS = 100000 };

typedef struct {
    char *name;      // unique: with #2 and so on after a repeat. -pc cuts a long one, with "..."
    char *type;      // "Convolution"
    char *kernel;    // as caches name it; "" for a layer that ran none
    char *precision; // "f16"; may be ""
    char *status;    // "executed", "optimized_out" or "not_run"
    char *output;    // "f16 b_fs_yx_fsv16 1x64x56x56". It and `nodes` are "" but in a graph
    char *nodes;     // of the model, that were fused into it, with commas
    double time_us;  // the mean over the requests that ran; 0 when it wasn't timed
} OvCounter;

typedef struct {
    VECTOR(OvCounter) layers;
    bool is_graph;
    int requests; // whose counters the file has
} OvCounters;

// By its content. A pipe is never looked into.
bool openvino_is_counters_file(const char *path);
// Free them whether or not these succeed.
bool openvino_counters_read(const char *path, OvCounters *counters, Error *error);
bool openvino_counters_parse(const char *text, OvCounters *counters, Error *error);
void openvino_counters_free(OvCounters *counters);
// Removes the layers that ran no kernel.
void openvino_counters_drop_idle(OvCounters *counters);

// For each layer of `a`, the position of the same layer in `b`, or -1. The caller frees it.
long *openvino_counters_match(const OvCounters *a, const OvCounters *b);
