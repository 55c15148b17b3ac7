// Runs another program on some text: a filter after `|`, the pager or a compiler.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

enum { CHILD_CHECK_MS = 10, CHILD_MOST_OUTPUT_MIB = 1024 };

typedef struct {
    // Sleeps for up to CHILD_CHECK_MS while the program runs. Returning false kills it.
    bool (*meanwhile)(void *context);
    void *context;
    bool detached; // it gets no terminal, and its errors go with its output
} ChildWatch;

// With NULL `output` it writes to ours. Returns its exit status, or -1 and an error if it didn't
// start or was killed.
int child_run(const Strings *words, const Text *input, Text *output, ChildWatch watch,
              Error *error);
// Appends what was written to a file in memory.
bool child_read_output(int descriptor, Text *output, Error *error);
