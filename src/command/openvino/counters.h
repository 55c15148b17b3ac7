// benchmark_app's counters and execution graphs: as rows, and for `compare`.
#pragma once

#include "command/rows.h"

extern const RowOperations counter_rows;

CommandHandler counters_open;
// Whether an argument is such a file.
bool counters_are_given(const Workspace *workspace, const Invocation *invocation);
CommandHandler counters_compare;
