#include "context/captures.h"

#include "capture/problems.h"

#include <sys/stat.h>

ProblemSet *captures_read(const char *path, Strings *notes, Task *task, Error *error)
{
    Capture *capture = capture_open(path, error);
    if (!capture)
        return NULL;
    bool ok = capture_load_problems(capture, notes, task, error);
    ProblemSet *set = problem_set_new();
    set->capture = capture;
    set->winners_path = capture_json_path(capture, WINNERS_NAME);
    vector_each (launch, &capture->launches)
        if (launch->problem)
            problem_set_add(set, launch->problem);
    if (ok)
        return set;
    problem_set_release(set);
    return NULL;
}

void context_set_capture(Context *context, ProblemSet *set)
{
    const CapturedLaunch *slowest = capture_find(set->capture, set->problems.items[0]->name);
    if (!context->device && !context->requested_device)
        context_request_device(context, slowest->device);
    context_set_problems(context, set, set->capture->path);
}

void captures_make_private(const ProblemSet *set)
{
    SCOPED_STRINGS Strings paths = {0};
    strings_add(&paths, set->winners_path);
    strings_printf(&paths, "%s.journal", set->winners_path);
    vector_each (problem, &set->problems)
        strings_printf(&paths, MISMATCH_FILE, (*problem)->path);
    vector_each (path, &paths)
        chmod(*path, 0600);
}
