#pragma once

#include "base/json.h"
#include "catalog/plan.h"

// The text of an exported .cl file. The caller frees it.
char *export_file_text(const cJSON *description, const Plan *plan);
