// Which journal a query of trials reads, and for which layers.
#pragma once

#include "context/context.h"
#include "tune/journal/query.h"

// LAYER... | all. OpenVINO's rows need the current compilation.
bool trial_query_add_layers(Context *context, const Strings *arguments, TrialQuery *query,
                            Error *error);
// With a NULL path it is the current cache's, which must exist.
bool trial_query_find_journal(Context *context, const char *path, TrialQuery *query, Error *error);
