// Puts the text of included files in place, whatever the conditions around them. The result is a
// program's identity, and builds after the files have changed or gone. An #include that can't be
// followed stays; if it is in force, tunescope can't read the source, and leaves the kernel alone.
#pragma once

#include <stddef.h>

// Those that clCompileProgram is given.
typedef struct {
    size_t count;
    const char **names, **sources;
} EmbeddedHeaders;

// `headers` may be NULL. Returns a text that the caller frees, or NULL and why.
char *includes_expand(const char *source, const char *options, const EmbeddedHeaders *headers,
                      const char **refusal);
