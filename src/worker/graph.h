// A whole network in one worker: buffers that its layers pass to each other, and the layers in
// the order that they run. A kernel that crashes or hangs is an error, and ends the graph.
#pragma once

#include "catalog/plan.h"
#include "worker/worker.h"

typedef struct LoadedGraph LoadedGraph;

typedef struct {
    const Device *device;
    Task *task;
    double timeout;  // the seconds that one layer may take to build, or to run
    int64_t repeats; // the inferences to time; 0 for as many as fit in about a second
} GraphSettings;

typedef struct {
    const Layer *layer;
    const Plan *plan;
    const int *inputs; // buffers, counted from 0 in the order that they were added
    int output;
    const float *weights, *bias; // in their logical order; NULL for zeros
} GraphLayer;

// By the host's clock, from queueing the first launch to the end of the last.
typedef struct {
    double median_us, fastest_us, slowest_us;
    int64_t repeats;
} GraphTiming;

// The settings must outlive it.
LoadedGraph *loaded_graph_new(const GraphSettings *settings);
void loaded_graph_free(LoadedGraph *graph);

// A buffer of zeros. All come before the first layer.
bool loaded_graph_add_buffer(LoadedGraph *graph, size_t bytes, Error *error);
// `values` are dense floats, in b, f, y, x order.
bool loaded_graph_write(LoadedGraph *graph, int buffer, const Tensor *tensor, const float *values,
                        Error *error);
bool loaded_graph_read(LoadedGraph *graph, int buffer, const Tensor *tensor, float *values,
                       Error *error);
// Builds the layer, gives it its weights, and runs it once.
bool loaded_graph_add_layer(LoadedGraph *graph, const GraphLayer *layer, Error *error);

bool loaded_graph_time(LoadedGraph *graph, GraphTiming *timing, Error *error);
// One layer alone, as a trial times it. That leaves the buffers in no useful state.
bool loaded_graph_time_layer(LoadedGraph *graph, size_t layer, double *time_us, Error *error);
