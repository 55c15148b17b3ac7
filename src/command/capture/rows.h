// A capture's folder as rows. They are problems, and take the same handlers.
#pragma once

#include "command/rows.h"
#include "context/problems.h"

CommandHandler capture_open_folder;
// For `tune --tunable`: marks the options in the rows' files, and opens them again.
bool capture_mark_rows(Workspace *workspace, const Invocation *invocation, Error *error);
// Adds the profile to the data of `layers`, whose rows are the set's.
void capture_describe_rows(const ProblemSet *set, const Cache *cache, cJSON *data);
