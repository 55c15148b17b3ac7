// What the list of layers shows of a model.
#pragma once

#include "ui/text/render.h"
#include "ui/text/table.h"

// Two cells: the layer's time in the latest run, and the nodes that it came from.
void render_model_cells(const cJSON *layer, Table *table);
// The layers that weren't fused, with the reasons, and the nodes that are unsupported.
void render_model_remarks(const cJSON *data, Text *text);
