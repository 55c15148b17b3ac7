// What the renderers of `tune` and `trials` share.
#pragma once

#include "ui/text/render.h"

// "12 ok, 1 wrong", from an object with the count of each status.
void tune_append_counts(const cJSON *counts, Text *text);
void tune_cell_speed_up(Table *table, const cJSON *row);
void tune_cell_trials(Table *table, const cJSON *layer);
// What follows the table of a result: drifts, problems and failures.
void tune_append_remarks(const cJSON *layers, Text *text);
