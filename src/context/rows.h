// Rows that aren't tunescope's own layers. A context shows one kind at a time; command/rows.h says
// what the commands do with each.
#pragma once

#include "context/context.h"
#include "openvino/counters.h"

RowKind context_row_kind(const Context *context);
// Takes over `rows` in place of the open layers, model or rows. `origin` is their file.
void context_set_rows(Context *context, Rows *rows, const char *origin);
// The same for the layers of a finished run. It takes over `counters`, and leaves them zeroed.
void context_set_counters(Context *context, OvCounters *counters, const char *origin);
// While the rows are of that kind.
const OvCounters *context_counters(const Context *context);
// In order. OpenVINO's are those of its latest compile, so there may be none yet.
const Strings *context_row_names(const Context *context);
void rows_free(Rows *rows);
