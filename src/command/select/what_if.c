// The `what-if` command.
#include "context/edit/what_if.h"
#include "command/select/describe.h"
#include "command/workspace.h"
#include "context/edit/better_kernels.h"
#include "layer/spec.h"

static bool find(Task *task, void *state, Error *error)
{
    WhatIfSearch *search = state;
    search->found = what_if_find(search->kernel, &search->layer, search->device, &search->what_if);
    return task_continue(task, error);
}

static bool report_no_change(const Kernel *kernel, const Layer *layer, Outcome *outcome)
{
    cJSON_AddNullToObject(outcome->data, "what_if");
    if (kernel->kinds & BIT(layer->kind))
        outcome_say(outcome,
                    "No small change makes %s usable; 'kernel show %s' lists what it needs.",
                    kernel->name, kernel->name);
    else
        outcome_say(outcome, "%s is not a kernel for %s layers.", kernel->name,
                    kind_names.names[layer->kind]);
    outcome->status = STATUS_NO;
    return true;
}

static bool report(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    const WhatIfSearch *search = state;
    const Kernel *kernel = search->kernel;
    json_add_string(outcome->data, "kernel", kernel->name);
    if (!search->found)
        return report_no_change(kernel, &search->layer, outcome);
    if (search->applies && !what_if_apply(workspace->context, search, error))
        return false;
    if (strings_match(&workspace->context->denied, kernel->name))
        outcome_note(outcome, "%s is also on the deny list; 'allow' takes it off", kernel->name);
    SCOPED char *text = what_if_describe(&search->what_if);
    SCOPED char *note = *text ? NULL : what_if_plan_note(workspace->context, search);
    if (note)
        outcome_note(outcome, "%s", note);
    if (*search->what_if.maths_changes)
        outcome_note(outcome, "%s changes what the layer computes; no layout or padding would do",
                     search->what_if.maths_changes);
    cJSON_AddItemToObject(outcome->data, "what_if", what_if_to_json(&search->what_if));
    outcome_say(outcome, "%s is %s%s", kernel->name,
                !*text            ? "usable as things are."
                : search->applies ? "now usable, with: "
                                  : "usable with: ",
                text);
    return true;
}

static void release(void *search)
{
    what_if_search_free(search);
}

static bool find_better(Task *task, void *search, Error *error)
{
    return improvement_search_run(search, task, error);
}

static void describe_side(const Choice *choice, int priority, cJSON *object)
{
    describe_choice(choice, object);
    json_add_string(object, "priority_name", choice->kernel ? priority_name(priority) : NULL);
}

static bool report_better(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    const ImprovementSearch *search = state;
    if (search->applies && !improvement_search_apply(workspace->context, search, error))
        return false;
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    vector_each (found, &search->found) {
        const BetterKernel *better = &found->better;
        cJSON *row = json_append_object(rows);
        json_add_string(row, "name", found->named->name);
        json_add_owned(row, "changes", spec_difference(&found->named->layer, &better->then.layer));
        describe_side(&better->now, better->priority_now, cJSON_AddObjectToObject(row, "now"));
        describe_side(&better->then, better->priority_then, cJSON_AddObjectToObject(row, "then"));
    }
    json_add_integer(outcome->data, "searched", (int64_t)search->layers.count);
    cJSON_AddBoolToObject(outcome->data, "applied", search->applies);
    if (search->model && search->found.count)
        outcome_note(outcome, "the plan had weighed layouts against reorders, so a change may cost "
                              "more than it gains; `timeline` shows the reorders");
    return true;
}

static void release_better(void *search)
{
    improvement_search_free(search);
}

static bool start_better(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    static const JobType type = {find_better, report_better, release_better, .returns_number = true,
                                 .only_reads = true};
    ImprovementSearch *search =
        improvement_search_new(workspace->context, &invocation->arguments, error);
    if (!search)
        return false;
    search->applies = invocation_has(invocation, "apply");
    outcome->job = job_new(&type, search);
    return true;
}

static bool run_what_if(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    static const JobType search_job = {find, report, release, .returns_number = true,
                                       .only_reads = true};
    if (invocation->arguments.count == 1)
        return start_better(workspace, invocation, outcome, error);
    Strings layer_words = invocation->arguments;
    const char *kernel = layer_words.items[--layer_words.count];
    WhatIfSearch *search = what_if_search_new(workspace->context, &layer_words, kernel, error);
    if (!search)
        return false;
    search->applies = invocation_has(invocation, "apply");
    search->anyway = invocation_has(invocation, "anyway");
    outcome->job = job_new(&search_job, search);
    return true;
}

static const Option what_if_options[] = {
    {"apply", NULL, "Make the change to the open layer"},
    {"anyway", NULL, "Even if it changes what the layer computes"},
    {0},
};

const Command what_if_commands[] = {
    {"what-if", "LAYER [KERNEL] | all", 1, ANY_NUMBER, COMPLETE_LAYER, what_if_options,
     "Find a smallest change that makes a kernel usable, or that gets layers better ones",
     "Changes of layout and padding are preferred. Any other, as of type or shape, changes what "
     "the layer computes, and is applied only with --anyway. The search is bounded: the status is "
     "1 when it finds nothing for KERNEL. Without KERNEL, it lists the changes of layout and "
     "padding that get the layers a kernel that the cache knows as faster, or else one of a better "
     "priority.",
     run_what_if, .follows_plan = true},
    {0},
};
