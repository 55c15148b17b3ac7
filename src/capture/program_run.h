// Runs a user's program under our OpenCL layer, with our standard streams, and waits for it.
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <signal.h>

typedef struct {
    const Strings *words;
    const char *variable, *value; // tell the layer what to do; see layer_files.h
    const sigset_t *ignored;      // the signals that were ignored when we were started
} ProgramRequest;

typedef struct {
    int status; // as a shell gives it
    int signal; // that ended it, or 0
} ProgramEnding;

// Meanwhile, a signal that another process sends to us goes to the program. Fails only if the
// program can't be started.
bool program_run(const ProgramRequest *request, ProgramEnding *ending, Error *error);
// Why no process may have loaded the layer, and what to do. The caller frees it.
char *program_explain_unloaded_layer(void);
