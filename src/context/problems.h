// Problems that are open as rows, one for each of their sizes.
#pragma once

#include "context/context.h"
#include "problem/winners.h"

#include <stdatomic.h>

// It doesn't change once it is open, and a job that uses it keeps a reference.
typedef struct {
    atomic_int references;
    VECTOR(Problem *) problems;
    VECTOR(const ProblemSize *) rows;
    Strings names;           // the rows', from context_set_problems on
    char *winners_path;      // the cache unless one is named; NULL for the device's own
    struct Capture *capture; // that they came from, or NULL; see context/captures.h
} ProblemSet;

typedef VECTOR(size_t) RowPositions;

ProblemSet *problem_set_new(void);
// Takes over the problem. Those of one set must have different names.
void problem_set_add(ProblemSet *set, Problem *problem);
ProblemSet *problem_set_retain(ProblemSet *set);
// Accepts NULL.
void problem_set_release(ProblemSet *set);
// ROW... | all, where a problem's name stands for all its sizes. Each is listed once.
bool problem_set_find_rows(const ProblemSet *set, const Strings *arguments, RowPositions *rows,
                           Error *error);
// Keeps the rows whose problem or one of whose entries a pattern matches. Each must match some.
bool problem_set_filter_rows(const ProblemSet *set, const Strings *patterns, RowPositions *rows,
                             Error *error);

// Takes over the set, in place of the open layers.
void context_set_problems(Context *context, ProblemSet *set, const char *origin);
// NULL unless problems are open.
ProblemSet *context_problems(const Context *context);
// Refuses the openvino catalog, whose current cache is the plugin's.
bool context_check_problem_catalog(const Context *context, Error *error);
// Where winners are looked up: the current cache, or NULL in mode disabled. Valid until the next
// command.
bool context_problem_cache(Context *context, const Cache **cache, Error *error);
