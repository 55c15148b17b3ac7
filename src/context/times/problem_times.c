#include "context/times/problem_times.h"

#include "capture/capture.h"
#include "context/tuning/problem_tuning.h"

// The winner, the default, and the best of the rest.
enum { RACED_CONFIGS = 5 };

TimedRow timed_row_of_problem(const char *name, const ProblemSize *size,
                              const ProblemChoice *choice)
{
    const Kernel *kernel = &size->kernel;
    TimedRow row = {xstrdup(name),
                    xstrdup("problem"),
                    xstrdup(size->spec),
                    .own_keys = 1,
                    .fingerprint = xstrdup(kernel->fingerprint),
                    .work = {size->flops, size->bytes},
                    .launches = json_number(size->problem->captured, "launches")};
    strings_add(&row.keys, size->spec);
    if (!choice)
        return row;
    SCOPED_JSON cJSON *config = config_to_json(kernel, &choice->config);
    row.kernel = xstrdup(kernel->name);
    row.config = known_config_text(config);
    row.index = config_index(kernel, &choice->config);
    row.is_tuned = choice->winner.found && !choice->winner.stale;
    if (row.is_tuned)
        row.given = (RowTime){choice->winner.time_us, choice->winner.spread_us, TIMED_BY_CACHE};
    return row;
}

// Of one launch in the program, which ran the default.
static RowTime captured_time(const Capture *capture, const Problem *problem, const Device *device)
{
    vector_each (launch, &capture->launches)
        if (launch->problem == problem && !launch->edit && launch->launches > 0 &&
            text_equal(launch->device, device->name) && text_equal(launch->driver, device->driver))
            return (RowTime){launch->time_us / (double)launch->launches, .by = TIMED_BY_RUN};
    return (RowTime){0};
}

TimedRow context_timed_problem(Context *context, size_t position)
{
    const ProblemSet *set = context_problems(context);
    const ProblemSize *size = set->rows.items[position];
    const Cache *cache;
    ProblemChoice choice;
    bool runs = context_problem_cache(context, &cache, IGNORE_ERROR) &&
                problem_choose(cache, size, context->device, &choice, IGNORE_ERROR);
    TimedRow row = timed_row_of_problem(set->names.items[position], size, runs ? &choice : NULL);
    if (runs && !choice.winner.found && set->capture)
        row.given = captured_time(set->capture, size->problem, context->device);
    return row;
}

void context_keep_problem_times(Context *context, const ProblemBenchRows *rows,
                                const Device *device)
{
    SCOPED_JSON cJSON *lines = cJSON_CreateArray();
    vector_each (row, rows)
        if (row->done)
            timings_add_line(
                lines, problem_journal_line(row->size, device, &row->choice.config, &row->result),
                TIMED_BY_BENCH);
    context_keep_timings(context, device, lines);
}

typedef struct {
    ProblemSet *set;
    ProblemTuning tuning;
    Cache *cache; // that winners are looked up in, or NULL
} ProblemRace;

static TuneConfig chosen_for_problem(const TargetItem *item, const char *name, void *job)
{
    (void)name;
    const ProblemRace *race = ((RaceJob *)job)->state;
    ProblemChoice choice;
    return item->spaces.count && problem_choose(race->cache, problem_item_size(item), item->device,
                                                &choice, IGNORE_ERROR)
               ? problem_item_config(item, &choice.config)
               : (TuneConfig){0};
}

static bool run_problems(RaceJob *job, Task *task, Error *error)
{
    ProblemTuning *tuning = &((ProblemRace *)job->state)->tuning;
    if (!problem_tuning_load(tuning, error) || !race_run(&job->race, job->request, task, error))
        return false;
    vector_each (row, &tuning->rows)
        vector_each (remark, &row->remarks)
            strings_printf(&job->notes, "%s: %s.", row->name, *remark);
    return problem_tuning_check_file(tuning, error);
}

static void release_problems(void *state)
{
    SCOPED ProblemRace *race = state;
    problem_tuning_free(&race->tuning);
    problem_set_release(race->set);
    cache_release(race->cache);
}

bool race_prepare_problems(RaceJob *job, const Strings *arguments, Error *error)
{
    ProblemRace *race = job->state = xcalloc(1, sizeof *race);
    race->set = problem_set_retain(context_problems(job->context));
    problem_tuning_init(&race->tuning);
    job->request = &race->tuning.request;
    job->request->timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
    job->run = run_problems;
    job->release = release_problems;
    job->race.chosen = chosen_for_problem;
    job->race.configs = RACED_CONFIGS;
    SCOPED RowPositions rows = {0};
    const Cache *cache;
    if (!problem_set_find_rows(race->set, arguments, &rows, error) ||
        !context_problem_cache(job->context, &cache, error))
        return false;
    race->cache = cache ? cache_retain(cache) : NULL;
    problem_tuning_add_rows(&race->tuning, race->set, &rows);
    return problem_tuning_add_device(&race->tuning, job->context, job->device, NULL, error);
}
