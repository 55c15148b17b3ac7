// The `what-if` command.
#include "context/edit/what_if.h"
#include "command/workspace.h"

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

static bool run_what_if(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    static const JobType search_job = {find, report, release, .returns_number = true,
                                       .only_reads = true};
    Strings layer_words = invocation->arguments;
    const char *kernel = layer_words.items[--layer_words.count];
    WhatIfSearch *search = what_if_search_new(workspace->context, &layer_words, kernel, error);
    if (!search)
        return false;
    search->applies = invocation_has(invocation, "apply");
    outcome->job = job_new(&search_job, search);
    return true;
}

static const Option what_if_options[] = {{"apply", NULL, "Make the change to the open layer"}, {0}};

const Command what_if_commands[] = {
    {"what-if", "LAYER KERNEL", 2, ANY_NUMBER, COMPLETE_LAYER, what_if_options,
     "Find a smallest change to the layer or the device that makes a kernel usable",
     "Changes of layout and padding are preferred, then of type, then of shape. The search is "
     "bounded: the status is 1 when it finds nothing.",
     run_what_if, .follows_plan = true},
    {0},
};
