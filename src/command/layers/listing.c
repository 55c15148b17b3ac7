// The `layers` command.
#include "command/model/describe.h"
#include "command/select/describe.h"
#include "context/model/model_plan.h"
#include "layer/spec.h"
#include "select/snapshot.h"

enum { REPORT_EVERY = 256 };

typedef struct {
    LayerList layers;
    Snapshot *snapshot; // NULL without a device
    Model *model;       // these two may be NULL as well
    ModelChoices *choices;
    MeasuredTimes run;
} LayerListing;

static void add_choice(const LayerListing *listing, Selector selector, const NamedLayer *named,
                       cJSON *row)
{
    selector.planned = model_choices_find(listing->choices, named->name);
    Choice choice = selector_choose(&selector, &named->layer);
    describe_choice(&choice, row);
    const MeasuredTime *time = times_find(&listing->run, named->name, selector.device, &choice);
    if (time) {
        json_add_string(row, "run_kernel", choice.kernel->name);
        json_add_real(row, "run_us", time->time_us);
        json_add_real(row, "run_share", time->share);
    }
}

static void list(Task *task, void *state, Outcome *outcome)
{
    const LayerListing *listing = state;
    const Selector *selector = listing->snapshot ? snapshot_selector(listing->snapshot) : NULL;
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    for (size_t i = 0; i < listing->layers.count && !task_cancelled(task); i++) {
        if (i % REPORT_EVERY == 0)
            task_report(task, (double)i / (double)listing->layers.count, -1, "choosing kernels");
        const NamedLayer *named = &listing->layers.items[i];
        const Layer *layer = &named->layer;
        cJSON *row = json_append_object(rows);
        json_add_integer(row, "row", (int64_t)i + 1);
        json_add_string(row, "name", named->name);
        json_add_string(row, "kind", kind_names.names[layer->kind]);
        json_add_owned(row, "spec", spec_format(layer));
        json_add_owned(row, "summary", spec_summary(layer));
        json_add_integers(row, "input", layer->inputs[0].size, (size_t)layer->inputs[0].rank);
        json_add_integers(row, "output", layer->output.size, (size_t)layer->output.rank);
        if (selector)
            add_choice(listing, *selector, named, row);
        else
            describe_choice(&(Choice){0}, row);
    }
    if (listing->model)
        describe_model_layers(listing->model, selector, outcome);
}

static void release(void *state)
{
    SCOPED LayerListing *listing = state;
    layer_list_free(&listing->layers);
    snapshot_free(listing->snapshot);
    model_release(listing->model);
    model_choices_release(listing->choices);
    times_free(&listing->run);
}

static bool run_layers(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    (void)invocation;
    Selector selector;
    bool needs_device = workspace->context->layers.count || workspace->context->requested_device;
    bool can_choose = needs_device && context_selector(workspace->context, &selector, error);
    if (needs_device && !can_choose) {
        if (error->code != ERROR_DEVICE || workspace->context->requested_device)
            return false;
        outcome_note(outcome, "no kernels are shown: %s", error->message);
    }
    if (!workspace->context->layers.count)
        outcome_note(outcome, "no layers are open; try 'open example:resnet50'");
    LayerListing *listing = xmalloc(sizeof *listing);
    *listing = (LayerListing){
        layer_list_copy(&workspace->context->layers), can_choose ? snapshot_new(&selector) : NULL,
        workspace->context->model ? model_retain(workspace->context->model) : NULL,
        can_choose ? model_choices_retain(context_choices(workspace->context, &selector)) : NULL,
        times_copy(&workspace->context->run_times)};
    job_query(outcome, list, listing, release);
    return true;
}

static const Option options[] = {
    {"timeout", "TIME", "After which OpenVINO counts as hung (default 2m simulated, 20m on a GPU)"},
    {0},
};

const Command listing_commands[] = {
    {"layers", "", 0, 0, COMPLETE_NOTHING, options,
     "List the open layers, each with its kernel and where that choice came from",
     "A model's layers have the variants and kernels that `run` uses. Under the openvino catalog "
     "they are the layers that the plugin launches, each with its cache key and whether its entry "
     "was obeyed; a real GPU also gives their times.",
     run_layers, .follows_plan = true},
    {0},
};
