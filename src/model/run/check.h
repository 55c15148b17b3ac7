// Finds the first layer of a run that is wrong or not finite. Each layer is compared with the host
// reference on the inputs that it had on the device, so that no error is carried forward.
#pragma once

#include "model/run/inference.h"

typedef struct {
    size_t layers;                // that were compared
    const Placement *first_wrong; // or NULL
    bool not_finite;              // its kernel computes what the reference does
    char *finding;                // what is wrong with it
    // The first layer with values that aren't finite but reach no output, or NULL.
    const Placement *harmless;
} LayerCheck;

// Runs the schedule once, in a worker of its own. The arguments are inference_load's.
bool layer_check_run(const Network *network, const Schedule *schedule, const Array *inputs,
                     const GraphSettings *settings, LayerCheck *check, Error *error);
// The result in a few sentences, with what to do about it. The caller frees it.
char *layer_check_explain(const LayerCheck *check, const Network *network, bool outputs_differ);
void layer_check_free(LayerCheck *check);
