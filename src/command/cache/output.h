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
} CacheOutput;

// Locks the file that -o names, so that it may be read as an input first. Only a dry run can do
// without.
bool cache_output_open(CacheOutput *output, const Invocation *invocation, Error *error);
// Refuses to replace a file that isn't a cache, or is a damaged one. `known` is what the command
// has read from it, or any other cache.
bool cache_output_write(const CacheOutput *output, const Cache *cache, const Cache *known,
                        Error *error);
void cache_output_close(CacheOutput *output);
// All three.
bool cache_output_replace(const Invocation *invocation, const Cache *cache, const Cache *known,
                          Error *error);
