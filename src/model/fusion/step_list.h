// For a pass that makes a network's list of steps anew, in order, and adds steps and flows on the
// way.
#pragma once

#include "model/network.h"

typedef struct {
    Network *network;
    int *positions; // for each flow that there was at the start: of its step in the new list, or
                    // NOWHERE
} StepList;

// Valid until a flow is added.
static inline Flow *flow_at(const StepList *list, int flow)
{
    return &list->network->flows.items[flow];
}

// Appends one of the old steps, and takes its nodes.
void step_list_keep(StepList *list, const Step *step);
// Appends a step like that one, for those nodes, and returns the new flow that is its output.
int step_list_add(StepList *list, Step step, const Positions *nodes);
// The flow's elements in the tensor's shape, through a view if need be.
int step_list_in_shape(StepList *list, int flow, const Tensor *like);
// A step of that kind on the flow, which keeps its shape.
Step step_on_flow(const StepList *list, LayerKind kind, int flow, DataType output);
