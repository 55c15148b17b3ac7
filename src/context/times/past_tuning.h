// Earlier tunings of rows, rebuilt from the journal in the form of a tuning that has ended.
#pragma once

#include "context/times/row_table.h"
#include "tune/progress.h"

// It has an item for each distinct row with trials. The rows are updated, and have the keys of all
// their variants. `outdated` counts the trials of kernels that have changed since.
TuneProgress *past_tuning_new(const RowTable *table, const KnownTimes *known, const Device *device,
                              int64_t *outdated);
