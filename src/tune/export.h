// Journal lines in the formats that other tools read.
#pragma once

#include "base/json.h"

typedef enum { EXPORT_CSV, EXPORT_T4, EXPORT_RECORDING } ExportFormat;

extern const Names export_format_names;

// `lines` is an array.
void export_lines(const cJSON *lines, ExportFormat format, Text *text);
