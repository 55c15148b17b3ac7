// What a front calls: run a command, then serve the jobs from its poll loop.
#pragma once

#include "command/parse.h"
#include "command/workspace.h"

#include <poll.h>

typedef struct {
    const Command *command; // NULL when the words name none
    Status status;
    cJSON *data; // NULL after an error, and while a job runs
    Error error; // when there is neither data nor a job
    Job *job;    // the command goes on; dispatch_serve gives its result later
    int job_id;  // of the job that this result comes from, or 0
    Manner manner;
} Result;

Result dispatch_words(Workspace *workspace, const Strings *words);
// The same for words that are already parsed, leaving their global options to the caller.
Result dispatch_parsed(Workspace *workspace, const Parsed *parsed);
// Carries out one global option, such as --device 1.
Result dispatch_setting(Workspace *workspace, const OptionUse *setting);
// Whether the command would open other layers in place of unsaved ones.
bool dispatch_would_drop_layers(const Workspace *workspace, const Strings *words);
Result result_of_error(const Error *error);
void result_free(Result *result);

// Fills `descriptors` with one for each running job, and returns how many.
size_t dispatch_descriptors(const Workspace *workspace, struct pollfd descriptors[MAX_JOBS]);
// Serves every job, and moves their remarks to `notes`. Returns true, with its result, when a job
// has ended; call it again until it returns false.
bool dispatch_serve(Workspace *workspace, Strings *notes, Result *result);
void dispatch_cancel_all(Workspace *workspace);
// Frees the abandoned jobs whose threads have ended. Returns whether none is left.
bool dispatch_free_abandoned(Workspace *workspace);
