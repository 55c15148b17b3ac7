// Figures that several of tuning's reports give, in one form.
#pragma once

#include "measure/trial.h"

// An object with the count of each status.
void figures_add_counts(cJSON *object, const char *name, const int64_t counts[TRIAL_STATUS_COUNT]);
// Null for 0, which stands for no time.
void figures_add_time(cJSON *object, const char *name, double time);
// Null for a negative value, which stands for an unknown one.
void figures_add_estimate(cJSON *object, const char *name, double value);
