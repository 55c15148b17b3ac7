#include "command/capture/rows.h"

#include "capture/problems.h"
#include "capture/winners.h"
#include "command/capture/profile.h"
#include "command/workspace.h"
#include "context/captures.h"

typedef struct {
    char *path;
    ProblemSet *set;
    Strings notes;
} CaptureReading;

static bool read_folder(Task *task, void *state, Error *error)
{
    CaptureReading *reading = state;
    reading->set = captures_read(reading->path, &reading->notes, task, error);
    if (!reading->set || reading->set->rows.count)
        return reading->set;
    const Capture *capture = reading->set->capture;
    return capture->launches.count
               ? error_set(error, ERROR_INPUT, "%s has no problem to open; as for %s, %s",
                           reading->path, capture->launches.items->name,
                           capture->launches.items->refusal)
               : error_set(error, ERROR_INPUT, "%s holds no launch", reading->path);
}

static bool take_folder(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    CaptureReading *reading = state;
    size_t count = reading->set->rows.count;
    size_t others = reading->set->capture->launches.count - count;
    json_add_string(outcome->data, "file", reading->path);
    json_add_integer(outcome->data, "count", (int64_t)count);
    outcome_say(outcome, "Opened %zu distinct launch%s from %s.", count, count == 1 ? "" : "es",
                reading->path);
    outcome_take_notes(outcome, &reading->notes);
    if (others)
        outcome_note(outcome, "%zu launch%s no row; `layers` says why", others,
                     others == 1 ? " has" : "es have");
    context_set_capture(workspace->context, problem_set_retain(reading->set));
    return true;
}

static void release(void *state)
{
    SCOPED CaptureReading *reading = state;
    problem_set_release(reading->set);
    strings_free(&reading->notes);
    free(reading->path);
}

bool capture_open_folder(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    (void)workspace, (void)error;
    CaptureReading *reading = xmalloc(sizeof *reading);
    *reading = (CaptureReading){xstrdup(invocation_argument(invocation, 0))};
    outcome->job =
        job_new(&(JobType){read_folder, take_folder, release, .returns_number = true}, reading);
    json_move_members(outcome->data, outcome->job->outcome.data);
    return true;
}

bool capture_mark_rows(Workspace *workspace, const Invocation *invocation, Error *error)
{
    const ProblemSet *set = context_problems(workspace->context);
    if (!set || !set->capture)
        return error_set(error, ERROR_USAGE, "--tunable is for the rows of a capture's folder");
    SCOPED RowPositions rows = {0};
    SCOPED_STRINGS Strings marks = {0}, names = {0}, notes = {0};
    if (!job_may_start(workspace, &(JobType){.uses_device = true}, error) ||
        !problem_set_find_rows(set, &invocation->arguments, &rows, error))
        return false;
    vector_each (row, &rows)
        strings_add(&names, set->names.items[*row]);
    invocation_values(invocation, "tunable", &marks);
    if (!capture_mark_tunables(set->capture, &names, &marks, error))
        return error_prefix(error, "--tunable");
    ProblemSet *marked = captures_read(set->capture->path, &notes, NULL, error);
    if (marked)
        context_set_capture(workspace->context, marked);
    return marked;
}

void capture_describe_rows(const ProblemSet *set, const Cache *cache, cJSON *data)
{
    SCOPED_WITH(source_readings_free) SourceReadings readings = {0};
    cJSON *row = json_get(data, "layers")->child;
    vector_each (launch, &set->capture->launches) {
        if (!launch->problem)
            continue;
        SCOPED_WITH(launch_winner_free)
        LaunchWinner winner = launch_winner_find(launch, cache, &readings);
        profile_describe_launch(set->capture, launch, row);
        json_add_string(row, "change", winner.change);
        json_add_string(row, "passes_through", winner.reason);
        row = row->next;
    }
    profile_describe(set->capture, data);
}
