#include "context/problems.h"

#include "capture/capture.h"
#include "context/cache/caches.h"
#include "context/rows.h"

#include <fnmatch.h>
#include <string.h>

ProblemSet *problem_set_new(void)
{
    return problem_set_retain(xcalloc(1, sizeof(ProblemSet)));
}

void problem_set_add(ProblemSet *set, Problem *problem)
{
    vector_push(&set->problems, problem);
    vector_each (size, &problem->sizes)
        vector_push(&set->rows, size);
}

ProblemSet *problem_set_retain(ProblemSet *set)
{
    set->references++;
    return set;
}

void problem_set_release(ProblemSet *set)
{
    if (!set || --set->references)
        return;
    vector_each (problem, &set->problems)
        problem_free(*problem);
    vector_free(&set->problems);
    vector_free(&set->rows);
    strings_free(&set->names);
    free(set->winners_path);
    capture_free(set->capture);
    free(set);
}

bool problem_set_find_rows(const ProblemSet *set, const Strings *arguments, RowPositions *rows,
                           Error *error)
{
    SCOPED bool *listed = xcalloc(set->rows.count + 1, sizeof *listed);
    vector_each (argument, arguments) {
        size_t position = SIZE_MAX;
        bool is_all = !strings_contain(&set->names, *argument) && strcasecmp(*argument, "all") == 0;
        bool found = !is_all && rows_find(&set->names, *argument, &position, error), any = is_all;
        for (size_t i = 0; i < set->rows.count; i++) {
            bool matches =
                found ? i == position
                      : is_all || strcmp(set->rows.items[i]->problem->name, *argument) == 0;
            if (matches && !listed[i])
                vector_push(rows, i);
            listed[i] |= matches;
            any |= matches;
        }
        if (!any)
            return false;
    }
    return true;
}

static bool problem_matches(const Problem *problem, const char *pattern)
{
    bool matches = strcmp(pattern, problem->name) == 0 || fnmatch(pattern, problem->name, 0) == 0;
    vector_each (stage, &problem->program.kernel->stages)
        matches = matches || fnmatch(pattern, stage->entry, 0) == 0;
    return matches;
}

bool problem_set_filter_rows(const ProblemSet *set, const Strings *patterns, RowPositions *rows,
                             Error *error)
{
    SCOPED bool *kept = xcalloc(rows->count + 1, sizeof *kept);
    vector_each (pattern, patterns) {
        bool any = false;
        for (size_t i = 0; i < rows->count; i++)
            if (problem_matches(set->rows.items[rows->items[i]]->problem, *pattern))
                any = kept[i] = true;
        if (!any)
            return error_set(
                error, ERROR_USAGE,
                "--kernel: '%s' matches neither the problem nor an entry of these rows", *pattern);
    }
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (kept[i] || !patterns->count)
            rows->items[count++] = rows->items[i];
    rows->count = count;
    return true;
}

static void release(void *set)
{
    problem_set_release(set);
}

void context_set_problems(Context *context, ProblemSet *set, const char *origin)
{
    vector_each (row, &set->rows) {
        const Problem *problem = (*row)->problem;
        if (set->problems.count == 1 || problem->sizes.count == 1)
            strings_add(&set->names, set->problems.count == 1 ? (*row)->name : problem->name);
        else
            strings_printf(&set->names, "%s/%s", problem->name, (*row)->name);
    }
    context_set_rows(context, &(Rows){ROWS_PROBLEMS, strings_copy(&set->names), set, release},
                     origin);
}

ProblemSet *context_problems(const Context *context)
{
    return context->rows.kind == ROWS_PROBLEMS ? context->rows.state : NULL;
}

bool context_check_problem_catalog(const Context *context, Error *error)
{
    return !context->openvino.selected ||
           error_set(error, ERROR_USAGE,
                     "a problem's winners don't belong in OpenVINO's cache; use 'catalog builtin'");
}

bool context_problem_cache(Context *context, const Cache **cache, Error *error)
{
    *cache = NULL;
    return context_check_problem_catalog(context, error) &&
           (context->mode == TUNING_DISABLED || (*cache = open_caches_current(context, error)));
}
