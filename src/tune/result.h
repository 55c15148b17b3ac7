// The data of `tune`.
#pragma once

#include "tune/run/run.h"

// For a run that has ended.
void report_run(const TuneRun *run, cJSON *report);
