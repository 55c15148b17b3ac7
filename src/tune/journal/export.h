// A journal's trials in the formats that other tools read.
#pragma once

#include "tune/journal/query.h"

typedef enum { EXPORT_CSV, EXPORT_T4, EXPORT_RECORDING } ExportFormat;

extern const Names export_format_names;

// Appends the whole file to `text`. `query->matched` then says how many trials it has.
bool export_trials(TrialQuery *query, ExportFormat format, const Task *task, Text *text,
                   Error *error);
