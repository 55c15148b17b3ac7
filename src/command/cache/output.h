// A file that a command replaces with its result.
#pragma once

#include "cache/cache.h"
#include "command/command.h"

// clang-format off
#define OUTPUT_OPTION(help) {"output", "OUT", help, COMPLETE_PATH, 'o'}
// clang-format on

typedef struct {
    const char *path; // NULL in a dry run
    int lock;
} Output;

// Locks the file that -o names, so that it may be read as an input first. Only a dry run can do
// without.
bool output_open(Output *output, const Invocation *invocation, Error *error);
// Refuses to replace a file that isn't a cache, or is a damaged one. `known` is what the command
// has read from it, or any other cache.
bool output_write(const Output *output, const Cache *cache, const Cache *known, Error *error);
void output_close(Output *output);
// All three.
bool output_replace(const Invocation *invocation, const Cache *cache, const Cache *known,
                    Error *error);
