// The `what-if` command.
#include "select/what_if.h"
#include "command/workspace.h"
#include "context/model/model_plan.h"
#include "layer/spec.h"
#include "layer/variants.h"

typedef struct {
    const Kernel *kernel;
    const Device *device;
    Layer layer;
    char *name;
    bool applies, found;
    WhatIf what_if;
} WhatIfSearch;

static bool find(Task *task, void *state, Error *error)
{
    WhatIfSearch *search = state;
    search->found = what_if_find(search->kernel, &search->layer, search->device, &search->what_if);
    return task_continue(task, error);
}

static bool apply(Workspace *workspace, const WhatIfSearch *search, Error *error)
{
    const WhatIf *what_if = &search->what_if;
    if (what_if_needs_device(what_if)) {
        SCOPED char *needs = what_if_describe(what_if);
        return error_set(error, ERROR_USAGE, "no change to the layer alone would do; it needs %s",
                         needs);
    }
    NamedLayer *named = layer_list_find(&workspace->context->layers, search->name);
    if (!named)
        return error_set(error, ERROR_USAGE, "--apply needs an open layer; 'layer add' opens one");
    if (!spec_equal(&named->layer, &search->layer))
        return error_set(error, ERROR_USAGE, "the layer was changed meanwhile");
    named->layer = what_if->layer;
    workspace->context->layers_edited |= *what_if->layer_changes != '\0';
    return true;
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

// A kernel that takes some variant of a model's layer may still not take the one that runs.
static void note_planned_variant(Workspace *workspace, const WhatIfSearch *search, Outcome *outcome)
{
    Selector selector;
    if (!workspace->context->model ||
        !context_layer_selector(workspace->context, search->name, &selector, IGNORE_ERROR) ||
        !selector.planned ||
        verdict_usable(search->kernel, &selector.planned->variant, selector.device, NULL))
        return;
    SCOPED char *label = variant_label(&selector.planned->variant);
    outcome_note(outcome,
                 "the model's plan runs this layer as %s with %s, and %s needs another variant",
                 label, selector.planned->choice.kernel->name, search->kernel->name);
}

static bool report(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    const WhatIfSearch *search = state;
    const Kernel *kernel = search->kernel;
    json_add_string(outcome->data, "kernel", kernel->name);
    if (!search->found)
        return report_no_change(kernel, &search->layer, outcome);
    if (search->applies && !apply(workspace, search, error))
        return false;
    if (strings_match(&workspace->context->denied, kernel->name))
        outcome_note(outcome, "%s is also on the deny list; 'allow' takes it off", kernel->name);
    SCOPED char *text = what_if_describe(&search->what_if);
    if (!*text)
        note_planned_variant(workspace, search, outcome);
    cJSON_AddItemToObject(outcome->data, "what_if", what_if_to_json(&search->what_if));
    outcome_say(outcome, "%s is %s%s", kernel->name,
                !*text            ? "usable as things are."
                : search->applies ? "now usable, with: "
                                  : "usable with: ",
                text);
    return true;
}

static void release(void *state)
{
    SCOPED WhatIfSearch *search = state;
    if (search->found)
        what_if_free(&search->what_if);
    free(search->name);
}

static bool run_what_if(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    static const JobType search_job = {find, report, release, .returns_number = true,
                                       .only_reads = true};
    Layer layer;
    const char *name;
    Strings layer_words = invocation->arguments;
    const char *kernel_name = layer_words.items[--layer_words.count];
    const Catalog *catalog = context_catalog(workspace->context, error);
    const Kernel *kernel = catalog ? catalog_require(catalog, kernel_name, error) : NULL;
    if (!kernel ||
        !context_find_layer_in_words(workspace->context, &layer_words, &layer, &name, error))
        return false;
    const Device *device = context_device(workspace->context, error);
    if (!device)
        return false;
    WhatIfSearch *search = xmalloc(sizeof *search);
    *search =
        (WhatIfSearch){kernel, device, layer, xstrdup(name), invocation_has(invocation, "apply")};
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
