// Builds programs, and remembers the latest.
#pragma once

#include "worker/serve/session.h"

// The session owns the program, and may drop it at the next build; kernels keep it alive. Appends
// the build log to `log`, which may be NULL.
cl_program program_build(Session *session, const char *source, const char *options, Text *log,
                         Error *error);
void programs_free(Session *session);
