// Opening a problem, listing its rows, and the table of the commands that work on them.
#include "command/problem/handlers.h"

#include "command/capture/rows.h"
#include "command/times/race.h"
#include "command/workspace.h"
#include "context/times/problem_times.h"
#include "problem/rules.h"

typedef struct {
    char *path;
    Problem *problem;
} ProblemReading;

static bool read_problem(Task *task, void *state, Error *error)
{
    ProblemReading *reading = state;
    task_report(task, -1, -1, "reading %s", reading->path);
    return (reading->problem = problem_load(reading->path, error));
}

static bool take_problem(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    ProblemReading *reading = state;
    size_t count = reading->problem->sizes.count;
    json_add_string(outcome->data, "file", reading->path);
    json_add_integer(outcome->data, "count", (int64_t)count);
    outcome_say(outcome, "Opened the problem %s, with %zu size%s.", reading->path, count,
                text_plural(count));
    SCOPED_STRINGS Strings unused = problem_unused_tunables(reading->problem);
    SCOPED char *names = strings_join(&unused, 0, ", ");
    if (unused.count)
        outcome_note(outcome, "%s: neither the source nor a stage uses the tunable%s %s.",
                     reading->path, text_plural(unused.count), names);
    ProblemSet *set = problem_set_new();
    problem_set_add(set, reading->problem);
    reading->problem = NULL;
    context_set_problems(workspace->context, set, reading->path);
    return true;
}

static void release(void *state)
{
    SCOPED ProblemReading *reading = state;
    problem_free(reading->problem);
    free(reading->path);
}

bool problem_open(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                  Error *error)
{
    (void)workspace, (void)error;
    ProblemReading *reading = xmalloc(sizeof *reading);
    *reading = (ProblemReading){xstrdup(invocation_argument(invocation, 0))};
    outcome->job = job_new(
        &(JobType){read_problem, take_problem, release, .returns_number = true, .only_reads = true},
        reading);
    json_move_members(outcome->data, outcome->job->outcome.data);
    return true;
}

bool problem_list_rows(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    (void)invocation;
    const ProblemSet *set = context_problems(workspace->context);
    const Device *device = context_device(workspace->context, error);
    const Cache *cache;
    if (!device || !context_problem_cache(workspace->context, &cache, error))
        return false;
    json_add_string(outcome->data, "device", device->name);
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    for (size_t i = 0; i < set->rows.count; i++) {
        ProblemBenchRow chosen = {set->names.items[i], set->rows.items[i]};
        problem_bench_choose(&chosen, cache, device, &(PickRequest){0}, error);
        cJSON *row = json_append_object(rows);
        json_add_integer(row, "row", (int64_t)i + 1);
        problem_describe_size(chosen.name, chosen.size, row);
        problem_describe_choice(&chosen, row);
        if (chosen.choice.winner.found)
            json_add_real(row, "time_us", chosen.choice.winner.time_us);
        free(chosen.refusal);
    }
    if (set->capture)
        capture_describe_rows(set, cache, outcome->data);
    return true;
}

static bool race(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    return race_start(workspace, invocation, race_prepare_problems, outcome, error);
}

static const RowCommand commands[] = {
    {"layers", problem_list_rows},
    {"race", race},
    {"explain", problem_explain},
    {"kernel configs", problem_list_configs},
    {"kernel inspect", problem_inspect},
    {"export", problem_export},
    {"bench", problem_bench},
    {"tune", problem_tune},
    {0},
};

const RowOperations problem_rows = {"problem", "a problem's rows", "open a model or layers",
                                    commands, .timed_row = context_timed_problem};
