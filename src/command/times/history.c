// `tune history`.
#include "command/times/describe.h"
#include "command/times/row_listing.h"
#include "command/tune/json.h"
#include "command/workspace.h"
#include "context/times/evidence.h"
#include "context/times/past_tuning.h"

typedef struct {
    RowListing listing;
    char *only; // the name of the one row that is asked about, or NULL
    TuneProgress *progress;
    int64_t outdated;
} HistoryJob;

static bool work(Task *task, void *state, Error *error)
{
    HistoryJob *job = state;
    RowListing *listing = &job->listing;
    row_listing_finish(listing, task);
    for (size_t i = 0; i < listing->layers.count && !task_cancelled(task); i++)
        timed_row_add_variants(&listing->table.rows.items[i], &listing->layers.items[i].layer);
    if (!task_continue(task, error))
        return false;
    job->progress =
        past_tuning_new(&listing->table, listing->sources.known, listing->device, &job->outdated);
    return true;
}

static void add_item(const ItemProgress *item, bool detailed, cJSON *row)
{
    tune_json_item_progress(row, item, detailed);
    describe_date(row, "at", item->tuned_at);
    json_add_owned(row, "when", evidence_date(item->tuned_at, time(NULL)));
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    HistoryJob *job = state;
    cJSON *layers = cJSON_AddArrayToObject(outcome->data, "layers");
    vector_each (item, &job->progress->items)
        if (!job->only || strings_contain(&item->names, job->only))
            add_item(item, job->only || json_get(outcome->data, "detailed"),
                     json_append_object(layers));
    json_add_integer(outcome->data, "outdated", job->outdated);
    if (job->outdated)
        outcome_note(outcome, "Left out: %lld trial%s of kernels that have changed since.",
                     (long long)job->outdated, text_plural((size_t)job->outdated));
    outcome->status = layers->child ? STATUS_OK : STATUS_NO;
    tune_progress_free(workspace->past_tuning);
    workspace->past_tuning = job->progress;
    job->progress = NULL;
    return true;
}

static void release(void *state)
{
    SCOPED HistoryJob *job = state;
    row_listing_free(&job->listing);
    tune_progress_free(job->progress);
    free(job->only);
}

static bool find_row(HistoryJob *job, const char *argument, Error *error)
{
    SCOPED_STRINGS Strings names = {0};
    vector_each (layer, &job->listing.layers)
        strings_add(&names, layer->name);
    vector_each (row, &job->listing.table.rows)
        strings_add(&names, row->name);
    size_t position;
    if (!rows_find(&names, argument, &position, error))
        return false;
    job->only = xstrdup(names.items[position]);
    return true;
}

static bool run_tune_history(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                             Error *error)
{
    static const JobType type = {work, finish, release, .returns_number = true, .only_reads = true};
    const char *argument = invocation_argument(invocation, 0);
    HistoryJob *job = xcalloc(1, sizeof *job);
    bool ok = row_listing_begin(workspace, invocation, &job->listing, outcome, error) &&
              (outcome->job || !argument || find_row(job, argument, error));
    if (!ok || outcome->job) {
        release(job);
        return ok;
    }
    outcome->job = job_new(&type, job);
    if (invocation_has(invocation, "detailed"))
        cJSON_AddTrueToObject(outcome->job->outcome.data, "detailed");
    return true;
}

static const Option options[] = {
    {"detailed", NULL, "Give every layer's details, as for one"},
    {0},
};

const Command history_commands[] = {
    {"tune history", "[LAYER]", 0, 1, COMPLETE_LAYER, options,
     "Show what earlier tunings found for the open layers",
     "It rebuilds them from the journal: the trials, the default against the winner, and the "
     "margin "
     "against the noise. For one layer it adds the leaders, each tunable's importance, the "
     "failures "
     "and, in JSON, every trial's time. Only this device, driver and version of a kernel count. "
     "The "
     "exit status is 1 when there is no such trial.",
     run_tune_history, .follows_plan = true},
    {0},
};
