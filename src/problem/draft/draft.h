// Drafts a problem from a kernel's source: `kernel new --from`.
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef struct {
    const char *source_path, *folder;
    const char *name, *entry, *options; // each may be NULL
} DraftRequest;

typedef struct {
    char *name, *entry, *path;
    Strings to_check; // the guesses, and what is left to fill in
    char *fault;      // why it doesn't open yet, or NULL
} ProblemDraft;

// It makes the folder if need be, and never overwrites a file. Free the draft after a failure too.
bool problem_draft_write(const DraftRequest *request, ProblemDraft *draft, Error *error);
void problem_draft_free(ProblemDraft *draft);
