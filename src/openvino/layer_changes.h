// What changed between two runs of a model under OpenVINO, layer by layer.
#pragma once

#include "openvino/compile.h"

typedef enum {
    LAYER_CHANGE_REMOVED,
    LAYER_CHANGE_ADDED,
    LAYER_CHANGE_KERNEL,
    LAYER_CHANGE_CONFIGURATION,
    LAYER_CHANGE_OUTPUT, // its type, layout or shape
    LAYER_CHANGE_TIME,
} LayerChangeKind;

extern const Names layer_change_names;

// It owns nothing. What is unknown is "" or 0, and never counts as a change.
typedef struct {
    const char *name, *kernel, *configuration, *output;
    double time_us, spread_us;
} ComparedLayer;

typedef struct {
    const ComparedLayer *a, *b; // one may be NULL
    uint32_t kinds;             // a set of LayerChangeKind
} LayerChange;

typedef VECTOR(LayerChange) LayerChanges;

// A row for each layer of `a`, then for those that only `b` has. `matches` gives for each of `a`
// its position in `b`, or -1.
LayerChanges layer_changes_find(const ComparedLayer *a, size_t a_count, const ComparedLayer *b,
                                size_t b_count, const long *matches);
// The `matches` of two compiles of one model, whose names may differ. The caller frees them.
long *openvino_match_layers(const OvCompiled *a, const OvCompiled *b);
