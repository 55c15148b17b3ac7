// What a GPU's compiler says that each entry of a program uses.
#pragma once

#include "base/json.h"

typedef enum {
    REPORT_PTXAS,  // NVIDIA's build log with -cl-nv-verbose
    REPORT_ZEBIN,  // the YAML in a binary of Intel's
    REPORT_AMDGPU, // the YAML at the end of AMD's assembly
} ReportFormat;

// Adds to a row of `resources` what the report has for its "entry": registers, spill_bytes and
// others. Returns whether it has the entry.
bool compiler_report_read(ReportFormat format, const char *report, cJSON *row);
