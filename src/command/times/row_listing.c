#include "command/times/row_listing.h"

#include "command/times/describe.h"
#include "command/workspace.h"
#include "context/model/model_plan.h"

enum { REPORT_EVERY = 256 };

typedef struct {
    const Device *device;
    Roofline roofline;
} RooflineJob;

static bool measure(Task *task, void *state, Error *error)
{
    RooflineJob *job = state;
    return roofline_measure_alone(job->device, task, &job->roofline, error);
}

static bool keep(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)outcome, (void)error;
    const RooflineJob *job = state;
    context_keep_roofline(workspace->context, job->device, &job->roofline);
    workspace->context->times->probed_device = job->device;
    return true;
}

Job *roofline_job(Workspace *workspace)
{
    static const JobType type = {
        measure, keep, free, .uses_device = true, .returns_number = true, .precedes_command = true};
    Context *context = workspace->context;
    const Device *device = context->device;
    Roofline roofline = context_time_sources(context).roofline;
    if (!device || device->profile_path || device_is_simulated(device) || roofline.launch_us > 0 ||
        context->times->probed_device == device || !job_may_start(workspace, &type, IGNORE_ERROR))
        return NULL;
    RooflineJob *job = xcalloc(1, sizeof *job);
    job->device = device;
    return job_new(&type, job);
}

bool row_listing_is_arranged(const Invocation *invocation)
{
    return invocation_has(invocation, "sort") || invocation_has(invocation, "group");
}

static bool read_order(const Invocation *invocation, RowTable *table, Error *error)
{
    int sort = (int)table->sort, grouping = (int)table->grouping;
    bool ok = invocation_choice(invocation, "sort", &row_sort_names, &sort, error) &&
              invocation_choice(invocation, "group", &row_grouping_names, &grouping, error);
    table->sort = (RowSort)sort;
    table->grouping = (RowGrouping)grouping;
    return ok;
}

void row_listing_add_listed(Workspace *workspace, const cJSON *data, RowTable *table)
{
    const RowOperations *rows = rows_operations(workspace);
    json_each (listed, json_get(data, "layers")) {
        TimedRow row =
            rows->timed_row
                ? rows->timed_row(workspace->context, table->rows.count)
                : (TimedRow){
                      .name = xstrdup(json_string(listed, "name")),
                      .kind = xstrdup(json_string(listed, "type")),
                      .kernel = xstrdup(cJSON_GetStringValue(json_get(listed, "kernel"))),
                      .given = {json_number(listed, "time_us"), .by = TIMED_BY_RUN},
                  };
        vector_push(&table->rows, row);
    }
}

// Without a device, the layers are still listed.
static bool take_layers(Context *context, RowListing *listing, Outcome *outcome, Error *error)
{
    Selector selector;
    bool needs_device = context->layers.count || context->requested_device;
    bool can_choose = needs_device && context_selector(context, &selector, error);
    if (needs_device && !can_choose) {
        if (error->code != ERROR_DEVICE || context->requested_device)
            return false;
        outcome_note(outcome, "no kernels are shown: %s", error->message);
    }
    if (!context->layers.count)
        outcome_note(outcome, "no layers are open; try 'open example:resnet50'");
    listing->layers = layer_list_copy(&context->layers);
    listing->snapshot = can_choose ? snapshot_new(&selector) : NULL;
    listing->choices =
        can_choose ? model_choices_retain(context_choices(context, &selector)) : NULL;
    listing->run = times_copy(&context->run_times);
    return true;
}

// The handler's data goes to `listed`.
static bool begin(Workspace *workspace, const Invocation *invocation, RowListing *listing,
                  cJSON *listed, Outcome *outcome, Error *error)
{
    Context *context = workspace->context;
    const RowOperations *rows = rows_operations(workspace);
    Outcome own = {listed};
    if (!read_order(invocation, &listing->table, error) ||
        !(rows ? rows_list(workspace, invocation, &own, error)
               : take_layers(context, listing, outcome, error)))
        return false;
    outcome->job = own.job;
    bool has_device = !rows || rows->timed_row;
    if (!outcome->job && has_device && listing->table.sort == ROW_SORT_HEADROOM)
        outcome->job = roofline_job(workspace);
    if (outcome->job)
        return true;
    outcome->status = own.status;
    if (rows)
        row_listing_add_listed(workspace, listed, &listing->table);
    listing->device = has_device ? context->device : NULL;
    listing->sources = time_sources_retain(rows_time_sources(workspace));
    return true;
}

bool row_listing_begin(Workspace *workspace, const Invocation *invocation, RowListing *listing,
                       Outcome *outcome, Error *error)
{
    SCOPED_JSON cJSON *listed = cJSON_CreateObject();
    return begin(workspace, invocation, listing, listed, outcome, error);
}

Choice row_listing_add_layer(RowListing *listing, Task *task)
{
    size_t position = listing->table.rows.count;
    if (position % REPORT_EVERY == 0)
        task_report(task, (double)position / (double)listing->layers.count, -1, "choosing kernels");
    const NamedLayer *named = &listing->layers.items[position];
    Selector selector = listing->snapshot ? *snapshot_selector(listing->snapshot) : (Selector){0};
    selector.planned = model_choices_find(listing->choices, named->name);
    Choice choice = listing->snapshot ? selector_choose(&selector, &named->layer) : (Choice){0};
    vector_push(&listing->table.rows,
                timed_row_of_choice(named->name, &named->layer, &choice, &selector, &listing->run));
    return choice;
}

void row_listing_finish(RowListing *listing, Task *task)
{
    while (listing->table.rows.count < listing->layers.count && !task_cancelled(task))
        row_listing_add_layer(listing, task);
    row_table_update(&listing->table, &listing->sources);
}

void row_listing_free(RowListing *listing)
{
    row_table_clear(&listing->table);
    time_sources_release(&listing->sources);
    layer_list_free(&listing->layers);
    snapshot_free(listing->snapshot);
    model_choices_release(listing->choices);
    times_free(&listing->run);
}

void row_listing_describe(const RowListing *listing, bool is_arranged, Outcome *outcome)
{
    const RowGroup *total = &listing->table.total;
    describe_table(&listing->table, &listing->sources, outcome->data);
    if (!is_arranged && !listing->sources.baseline)
        return;
    cJSON_AddTrueToObject(outcome->data, "about_times");
    bool can_run = listing->device && !listing->device->profile_path;
    if (can_run && total->timed < total->count)
        outcome_note(outcome, "%zu of %zu rows have no time; 'bench all' times them",
                     total->count - total->timed, total->count);
    if (listing->table.sort == ROW_SORT_HEADROOM && total->timed && total->rated_us <= 0)
        outcome_note(outcome, "there is no roofline for these rows, so they are sorted by time");
    if (listing->table.sort == ROW_SORT_CHANGE && !listing->sources.baseline)
        outcome_note(outcome, "nothing is pinned; 'baseline' pins the times as they are now");
}

bool row_listing_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    SCOPED_WITH(row_listing_free) RowListing listing = {0};
    if (!begin(workspace, invocation, &listing, outcome->data, outcome, error))
        return false;
    if (outcome->job)
        return true;
    row_listing_finish(&listing, NULL);
    row_listing_describe(&listing, row_listing_is_arranged(invocation), outcome);
    return true;
}
