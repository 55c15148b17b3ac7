// For a set of many problems over a few large sources: each source is read and kept once.
#pragma once

#include "base/map.h"
#include "problem/problem.h"

typedef struct {
    const char *text; // the first problem's that had it
    uint64_t hash;
} SharedSource;

// A zeroed one is empty. It may be freed as soon as the problems are read.
typedef struct {
    Map positions; // by the path, and all that bears on its includes
    VECTOR(SharedSource) sources;
} SharedSources;

// As problem_parse. A problem that it has returned must stay as long as any later one is used.
Problem *problem_parse_sharing(const char *text, const char *path, SharedSources *shared,
                               Error *error);
void shared_sources_free(SharedSources *shared);
