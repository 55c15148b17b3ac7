// The JSON of tuning's results and progress.
#pragma once

#include "tune/tuner.h"

// An object with the count of each status.
// Null for 0, which stands for no time.
void tune_json_time(cJSON *object, const char *name, double time);
void tune_json_counts(cJSON *object, const char *name, const int64_t counts[TRIAL_STATUS_COUNT]);
void tune_json_result(cJSON *data, const TuneRequest *request, const TuneResult *result);
void tune_json_dry_run(cJSON *data, const DryRun *dry_run);
// All but the items.
void tune_json_progress(cJSON *data, const TuneProgress *progress);
// With `detailed`, its points, leaders, failures and importance as well.
void tune_json_item_progress(cJSON *row, const ItemProgress *item, bool detailed);
