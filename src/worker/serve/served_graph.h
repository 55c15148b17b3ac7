// The worker's side of worker/graph.h.
#pragma once

#include "worker/serve/state.h"

RequestHandler served_graph_add_buffer, served_graph_write, served_graph_read,
    served_graph_add_layer, served_graph_infer, served_graph_time_layer;

void served_graph_free(WorkerState *state);
