// Makes a tuning request of what is open in the workspace.
#pragma once

#include "context/context.h"
#include "tune/tuner.h"

// Starts the budget's clock, and sets the catalog, the lists and every default but the budget.
bool request_init(TuneRequest *request, Context *context, Error *error);
// With no `journal_path`, the journal lies beside the device's cache.
bool request_add_device(TuneRequest *request, Context *context, const Device *device,
                        const char *journal_path, Error *error);
// Gives the workspace an empty progress for the request.
TuneProgress *request_open_progress(const TuneRequest *request, Context *context,
                                    TuneProgress **shown);

// On the job's thread: reads the caches, checks that they can be written, and tunes.
bool request_run(TuneRequest *request, Task *task, TuneProgress *progress, cJSON *report,
                 Error *error);
