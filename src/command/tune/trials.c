#include "base/file.h"
#include "command/rows.h"
#include "command/tune/json.h"
#include "command/tune/options.h"
#include "command/workspace.h"
#include "context/openvino.h"
#include "context/rows.h"
#include "context/tuning/trial_query.h"

#include <string.h>

enum { DEFAULT_LIMIT = 50 };

typedef struct {
    TrialQuery query;
    int order;
    int64_t limit;
    char *output_path; // NULL unless it exports
    int format;
    TrialListing listing;
} TrialsJob;

static bool list_work(Task *task, void *state, Error *error)
{
    TrialsJob *trials = state;
    return query_list(&trials->query, (TrialOrder)trials->order, (size_t)trials->limit, task,
                      &trials->listing, error);
}

static bool export_work(Task *task, void *state, Error *error)
{
    TrialsJob *trials = state;

    SCOPED Text text = {0};
    return export_trials(&trials->query, (ExportFormat)trials->format, task, &text, error) &&
           file_write_atomic(trials->output_path, text.data, text.length, error);
}

static bool trials_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    TrialsJob *trials = state;
    TrialQuery *query = &trials->query;
    json_add_string(outcome->data, "journal", query->journal_path);
    json_add_integer(outcome->data, "total", query->matched);
    if (trials->output_path) {
        json_add_string(outcome->data, "output", trials->output_path);
        json_add_string(outcome->data, "format", export_format_names.names[trials->format]);
        outcome_say(outcome, "Wrote %lld trial%s to %s.", (long long)query->matched,
                    text_plural(query->matched), trials->output_path);
    } else {
        tune_json_counts(outcome->data, "counts", trials->listing.counts);
        cJSON *lines = cJSON_AddArrayToObject(outcome->data, "trials");
        vector_each (line, &trials->listing.lines)
            cJSON_AddItemToArray(lines, *line);
        vector_free(&trials->listing.lines);
    }
    outcome_take_notes(outcome, &query->notes);
    return true;
}

static void trials_release(void *state)
{
    SCOPED TrialsJob *trials = state;
    query_free(&trials->query);
    free(trials->output_path);
    trial_listing_free(&trials->listing);
}

static const JobType list_job = {list_work, trials_finish, trials_release};
static const JobType export_job = {export_work, trials_finish, trials_release};

static bool names_plugin_rows(const Workspace *workspace, const Invocation *invocation)
{
    return invocation->arguments.count && context_row_kind(workspace->context) == ROWS_OPENVINO;
}

static bool read_statuses(const Invocation *invocation, TrialQuery *query, Error *error)
{
    enum { ANY_FAILURE = TRIAL_STATUS_COUNT };
    const char *words[] = {[ANY_FAILURE] = "failed"};
    for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++)
        words[i] = trial_status_names.names[i];
    bool ok =
        set_option(invocation, "status", &(Names)NAMES("status", words), &query->statuses, error);
    if (query->statuses & BIT(ANY_FAILURE))
        query->statuses |= ~BIT(TRIAL_OK);
    return ok;
}

static bool read_query(Workspace *workspace, const Invocation *invocation, TrialQuery *query,
                       Error *error)
{
    invocation_values(invocation, "kernel", &query->kernels);
    return trial_query_add_layers(workspace->context, &invocation->arguments, query, error) &&
           read_statuses(invocation, query, error) &&
           trial_query_find_journal(workspace->context, invocation_value(invocation, "journal"),
                                    query, error);
}

static bool read_output(const Invocation *invocation, TrialsJob *trials, Error *error)
{
    trials->output_path = xstrdup(invocation_value(invocation, "output"));
    if (!trials->output_path)
        return error_set(error, ERROR_USAGE, "trials export needs -o FILE");
    trials->format = file_has_extension(trials->output_path, ".json") ? EXPORT_T4 : EXPORT_CSV;
    return invocation_choice(invocation, "format", &export_format_names, &trials->format, error);
}

static bool read_order(const Invocation *invocation, TrialsJob *trials, Error *error)
{
    return invocation_choice(invocation, "sort", &trial_order_names, &trials->order, error) &&
           invocation_integer(invocation, "limit", 0, INT64_MAX, &trials->limit, error);
}

// trials and trials export.
static bool run_trials(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    bool exports = strcmp(invocation->command->name, "trials export") == 0;
    // Only a compile knows the keys of the plugin's rows.
    if (names_plugin_rows(workspace, invocation) && !context_compilation(workspace->context))
        return rows_operations(workspace)->prepare(workspace, invocation, outcome, error);
    TrialsJob *trials = xmalloc(sizeof *trials);
    *trials = (TrialsJob){.limit = DEFAULT_LIMIT};
    if (!read_query(workspace, invocation, &trials->query, error) ||
        !(exports ? read_output : read_order)(invocation, trials, error)) {
        trials_release(trials);
        return false;
    }
    outcome->job = job_new(exports ? &export_job : &list_job, trials);
    return true;
}

#define FILTER_OPTIONS                                                                       \
    {"journal", "FILE", "Read this journal rather than the current cache's", COMPLETE_PATH}, \
        {"kernel", "GLOB", "Only these kernels; repeatable", COMPLETE_KERNEL},               \
    {                                                                                        \
        "status", "ok|failed|build_failed|launch_failed|wrong|crashed|timeout|refused",      \
            "Only trials that ended so; repeatable", COMPLETE_CHOICES                        \
    }

static const Option list_options[] = {
    FILTER_OPTIONS,
    {"sort", "time|oldest|newest", "What comes first (default time)", COMPLETE_CHOICES},
    {"limit", "N", "List at most N (default 50; 0 for all)"},
    {0},
};

static const Option export_options[] = {
    {"output", "FILE", "Where to write", COMPLETE_PATH, 'o'},
    {"format", "csv|t4|recording", "Default t4 for a .json file, else csv", COMPLETE_CHOICES},
    FILTER_OPTIONS,
    {0},
};

const Command trials_commands[] = {
    {"trials", "[LAYER...]", 0, ANY_NUMBER, COMPLETE_LAYER, list_options,
     "List the trials in the tuning journal",
     "A failed trial comes with its reason and, in JSON, its build log.", run_trials},
    {"trials export", "[LAYER...] -o FILE", 0, ANY_NUMBER, COMPLETE_LAYER, export_options,
     "Write trials as CSV, in the T4 results format, or as a recording",
     "T4 is the auto-tuning results format that Kernel Tuner's tools read. A recording keeps only "
     "each configuration's time, for `trials replay`.",
     run_trials},
    {0},
};
