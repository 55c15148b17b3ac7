#include "command/layers/choices.h"

static bool are_current(Workspace *workspace, const Selector *selector)
{
    const ModelChoices *choices = workspace->choices;
    if (!choices || !model_choices_match(choices, workspace->model, selector) ||
        (workspace->choices_revision != workspace->revision &&
         !model_choices_match_layers(choices, &workspace->layers)))
        return false;
    workspace->choices_revision = workspace->revision;
    return true;
}

ModelChoices *workspace_begin_choices(Workspace *workspace, const Selector *selector)
{
    return workspace->model && !are_current(workspace, selector)
               ? model_choices_new(workspace->model, &workspace->layers, selector)
               : NULL;
}

void workspace_keep_choices(Workspace *workspace, ModelChoices *choices)
{
    model_choices_release(workspace->choices);
    workspace->choices = choices;
    // The layers may have been edited meanwhile.
    workspace->choices_revision = workspace->revision - 1;
}

ModelChoices *workspace_choices(Workspace *workspace, const Selector *selector)
{
    ModelChoices *fresh = workspace_begin_choices(workspace, selector);
    if (fresh) {
        Error unused;
        model_choices_make(fresh, NULL, &unused);
        workspace_keep_choices(workspace, fresh);
    }
    return workspace->model ? workspace->choices : NULL;
}

bool workspace_layer_selector(Workspace *workspace, const char *name, Selector *selector,
                              Error *error)
{
    if (!workspace_selector(workspace, selector, error))
        return false;
    if (name && workspace->model && network_find_step(&workspace->model->network, name))
        selector->planned = model_choices_find(workspace_choices(workspace, selector), name);
    return true;
}

static bool plan(Task *task, void *choices, Error *error)
{
    task_report(task, -1, -1, "choosing layouts");
    return model_choices_make(choices, task, error);
}

static bool keep(Workspace *workspace, void *choices, Outcome *outcome, Error *error)
{
    (void)outcome, (void)error;
    workspace_keep_choices(workspace, model_choices_retain(choices));
    return true;
}

static void release(void *choices)
{
    model_choices_release(choices);
}

Job *workspace_planning_job(Workspace *workspace)
{
    static const JobType planning_job = {
        plan, keep, release, .precedes_command = true, .returns_number = true, .only_reads = true};
    Selector selector;
    Error unused; // the command meets it again, and reports it
    ModelChoices *choices = workspace->model && workspace_selector(workspace, &selector, &unused)
                                ? workspace_begin_choices(workspace, &selector)
                                : NULL;
    return choices ? job_new(&planning_job, choices) : NULL;
}
