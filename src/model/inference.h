// Runs a schedule on its device.
#pragma once

#include "model/plan/schedule.h"
#include "worker/graph.h"

typedef struct {
    Array *outputs; // for each of the network's
    GraphTiming timing;
    double *layers_us; // for each placement
    Pool pool;
} Inference;

// `inputs` has an array for each of the network's. Free the inference after a failure too.
bool inference_run(const Network *network, const Schedule *schedule, const Array *inputs,
                   const GraphSettings *settings, Inference *inference, Error *error);
void inference_free(Inference *inference);
