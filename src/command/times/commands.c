// `roofline` and `baseline`.
#include "base/file.h"
#include "command/times/describe.h"
#include "command/times/row_listing.h"
#include "command/workspace.h"

typedef struct {
    RowListing listing;
    char *input, *output; // of `baseline`; either may be NULL
    Baseline *baseline;
} TimesJob;

static void release(void *state)
{
    SCOPED TimesJob *job = state;
    row_listing_free(&job->listing);
    free(job->input);
    free(job->output);
    baseline_free(job->baseline);
}

static void place_rows(Task *task, void *state, Outcome *outcome)
{
    RowListing *listing = &((TimesJob *)state)->listing;
    row_listing_finish(listing, task);
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    vector_each (row, &listing->table.rows) {
        cJSON *object = json_append_object(rows);
        json_add_string(object, "name", row->name);
        json_add_string(object, "kernel", row->kernel);
    }
    row_listing_describe(listing, true, outcome);
}

static bool run_roofline(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    const Device *device = context_device(workspace->context, error);
    TimesJob *job = xmalloc(sizeof *job);
    *job = (TimesJob){{.table = {.sort = ROW_SORT_HEADROOM, .grouping = GROUP_EQUAL}}};
    bool ok = device && row_listing_begin(workspace, invocation, &job->listing, outcome, error);
    if (ok && !outcome->job && job->listing.sources.roofline.gflops <= 0)
        ok = error_set(error, ERROR_DEVICE, "there is no roofline: %s",
                       !job->listing.device          ? "these rows weren't timed here"
                       : device->profile_path        ? "a profile can't measure it"
                       : device_is_simulated(device) ? "the device is a simulator"
                                                     : "the device is too busy to measure it");
    if (!ok || outcome->job) {
        release(job);
        return ok;
    }
    json_add_string(outcome->data, "device", device->name);
    job_query(outcome, place_rows, job, release);
    return true;
}

// As `bench --json` has them, so that `bench --baseline` reads the file too.
static cJSON *list_times(const RowListing *listing)
{
    cJSON *output = cJSON_CreateObject();
    json_add_string(output, "device", listing->device ? listing->device->name : NULL);
    cJSON *rows = cJSON_AddArrayToObject(output, "layers");
    vector_each (row, &listing->table.rows) {
        if (row->time.time_us <= 0)
            continue;
        cJSON *object = json_append_object(rows);
        json_add_string(object, "name", row->name);
        json_add_string(object, "spec", row->spec);
        json_add_string(object, "kernel", row->kernel);
        cJSON_AddNumberToObject(object, "time_us", row->time.time_us);
        cJSON_AddNumberToObject(object, "spread_us", row->time.spread_us);
    }
    return output;
}

static bool make_baseline(Task *task, void *state, Error *error)
{
    TimesJob *job = state;
    row_listing_finish(&job->listing, task);
    if (!task_continue(task, error))
        return false;
    if (job->input)
        return (job->baseline = baseline_load(job->input, error));
    if (!job->listing.table.total.timed)
        return error_set(error, ERROR_USAGE, "no row has a time to pin; 'bench all' times them");
    SCOPED_JSON cJSON *output = list_times(&job->listing);
    return (job->baseline = baseline_from_json(output, "the baseline", error)) &&
           (!job->output || json_write_file(job->output, output, error));
}

static bool pin(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    TimesJob *job = state;
    const RowListing *listing = &job->listing;
    size_t found = 0, count = listing->table.rows.count;
    vector_each (row, &listing->table.rows)
        found += baseline_find_changed(job->baseline, row->name, row->spec).time_us > 0;
    if (count && !found)
        return error_set(error, ERROR_INPUT, "%s has a time for none of these rows", job->input);
    context_pin_baseline(workspace->context, baseline_retain(job->baseline));
    json_add_integer(outcome->data, "pinned", (int64_t)found);
    json_add_real(outcome->data, "total_time_us", baseline_total_us(job->baseline));
    json_add_string(outcome->data, "output", job->output);
    outcome_say(outcome, "Pinned the times of %zu of %zu rows%s%s; 'layers' shows what changes.",
                found, count, job->output ? ", and wrote them to " : "",
                job->output ? job->output : "");
    const char *other = baseline_device(job->baseline);
    if (*other && listing->device && !text_equal(other, listing->device->name))
        outcome_note(outcome, "The baseline was measured on another device: %s.", other);
    return true;
}

static bool run_baseline(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    static const JobType type = {make_baseline, pin, release};
    const char *input = invocation_argument(invocation, 0);
    const char *output = invocation_value(invocation, "output");
    bool clears = invocation_has(invocation, "clear");
    if ((input != NULL) + (output != NULL) + clears > 1)
        return error_set(error, ERROR_USAGE, "give only one of FILE, --output and --clear");
    if (clears) {
        bool had = workspace->context->times->baseline;
        context_pin_baseline(workspace->context, NULL);
        json_add_integer(outcome->data, "pinned", 0);
        outcome_say(outcome, had ? "The baseline is gone." : "Nothing was pinned.");
        outcome->status = had ? STATUS_OK : STATUS_NO;
        return true;
    }
    TimesJob *job = xmalloc(sizeof *job);
    *job = (TimesJob){.input = xstrdup(input), .output = xstrdup(output)};
    bool ok = row_listing_begin(workspace, invocation, &job->listing, outcome, error);
    if (ok && !outcome->job)
        outcome->job = job_new(&type, job);
    else
        release(job);
    return ok;
}

static const Option baseline_options[] = {
    {"output", "FILE", "Also write the times, for `baseline FILE` or `bench --baseline`",
     COMPLETE_PATH, 'o'},
    {"clear", NULL, "Drop the baseline"},
    {0},
};

const Command times_commands[] = {
    {"roofline", "", 0, 0, COMPLETE_NOTHING, NULL,
     "Plot the timed layers under the device's limits, and list the time to gain",
     "A layer's least time is the longest of its arithmetic at the peak rate, its data at the "
     "memory's rate, and one launch. The limits are measured once for each device; `bench "
     "--roofline measure` does that again. Equal layers are folded.",
     run_roofline, .follows_plan = true},
    {"baseline", "[FILE]", 0, 1, COMPLETE_PATH, baseline_options,
     "Pin the layers' times, so that `layers` shows each one's change",
     "FILE pins the saved output of `bench --json` or `baseline --output` instead. Rows are "
     "matched "
     "by name, so the layer, the kernel, the cache or the device may change in between.",
     run_baseline, .follows_plan = true},
    {0},
};
