// What the two files of the fusion pass share.
#pragma once

#include "model/network.h"

typedef struct {
    Network *network;
    int *producers, *readers; // for each flow: a step, and a count
    bool failed;
    Error *error;
} Fusion;

Step *fusion_producer_of(const Fusion *fusion, int flow);
// What made the flow's elements, through a change of shape.
Step *fusion_origin_of(const Fusion *fusion, int flow);
Flow *fusion_input_of(const Fusion *fusion, const Step *step, int input);
bool fusion_same_size(const Tensor *a, const Tensor *b);
bool fusion_is_eltwise(const Step *step, LayerMode mode);
// Why the flow's producer can't take on more work for the flow's reader, or NULL.
const char *fusion_obstacle(const Fusion *fusion, int flow);
void fusion_explain(const Fusion *fusion, Step *step, const Step *host, const char *reason);
// settle_nodes drops the repeats.
void fusion_take_nodes(Step *host, const Step *step);
// The host, which has taken on the step's work, gives its output too.
void fusion_absorb(Fusion *fusion, Step *host, Step *step);

// fusion_scale.c. Whether it multiplies by, or adds, a constant for each feature or one for all.
bool fusion_is_scale_or_shift(const Fusion *fusion, const Step *step);
void fuse_scale_or_shift(Fusion *fusion, Step *step);
