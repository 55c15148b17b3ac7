// The cache commands on OpenVINO's layers. They compile for themselves, so that they work on a
// cache that crashes the plugin.
#pragma once

#include "command/cache/read_job.h"
#include "command/rows.h"
#include "context/openvino.h"
#include "openvino/set_entry.h"

// A read job's product.
typedef struct {
    OvCompilation *compilation; // if it has run, it stands in for `guarded`
    OvRequest request;          // with the job's cache
    OvGuardedCompile guarded;
    const OvCompiled *before;
    Strings names; // of the rows that the arguments name
    int64_t units;
    OvEdit edit;
} OvCacheJob;

// Sets the outcome's job, and returns its product, or NULL after an error.
OvCacheJob *openvino_start_cache_job(ReadJobType type, Workspace *workspace,
                                     const Invocation *invocation, Outcome *outcome, Error *error);
// On the job's thread: compiles, and finds the rows that the first `count` arguments name.
bool openvino_find_rows(ReadJob *read_job, size_t count, Error *error);
// Whether a model is open, and the argument is no key, hash or spec.
bool openvino_means_row(const Workspace *workspace, const char *argument);

// Has the folder made that lets the user's program read the current cache: now, or when its edits
// are saved. A `place` other than NULL needs a saved cache. Adds `folder`, `plugins_xml` and
// `usage`.
bool openvino_report_folder(Workspace *workspace, const char *place, Outcome *outcome,
                            Error *error);

CommandHandler openvino_cache_set, openvino_cache_rm, openvino_cache_save;
CommandHandler openvino_cache_lint, openvino_cache_lookup;
