// Rows' times, headroom and evidence as JSON, for every kind of row.
#pragma once

#include "context/times/row_table.h"

// As a journal has it, or null for 0.
void describe_date(cJSON *object, const char *name, time_t at);
// Adds `timing` and `baseline`, and for a grouped table `count` and `names`.
void describe_group(const RowTable *table, const RowGroup *group, cJSON *object);
// `data` has `layers`, one for each of the table's rows. They become one for each group, in order.
void describe_table(const RowTable *table, const TimeSources *sources, cJSON *data);
// For `explain`, whose data has `candidates` with `kernel` and `usable`. It updates the row.
void describe_evidence(Context *context, TimedRow *row, cJSON *data);
