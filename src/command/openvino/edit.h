// The cache commands on OpenVINO's layers. They compile for themselves, so that they work on a
// cache that crashes the plugin.
#pragma once

#include "command/cache/read_job.h"
#include "command/rows.h"
#include "context/edit/openvino_rows.h"

// Sets the outcome's job, and returns its product, or NULL after an error.
OvCacheJob *openvino_start_cache_job(ReadJobType type, Workspace *workspace,
                                     const Invocation *invocation, Outcome *outcome, Error *error);

// Has the folder made that lets the user's program read the current cache: now, or when its edits
// are saved. A `place` other than NULL needs a saved cache. Adds `folder`, `plugins_xml` and
// `usage`.
bool openvino_report_folder(Workspace *workspace, const char *place, Outcome *outcome,
                            Error *error);

CommandHandler openvino_cache_set, openvino_cache_rm, openvino_cache_save;
CommandHandler openvino_cache_lint, openvino_cache_lookup;
