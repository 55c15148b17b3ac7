// What the renderers of a problem's rows share.
#pragma once

#include "ui/text/render.h"

// The row's configuration, or `otherwise` if it has none, and then `after`.
void problem_cell_config(Table *table, const cJSON *row, const char *otherwise, const char *after);
// "VERB the file want.npy.": a line for the rows that share their verification.
void problem_append_verifications(const cJSON *rows, const char *verb, bool only_timed, Text *text);
void problem_render_tuning(const cJSON *data, Text *text);
