// What would be chosen and why. A plan holds only text, so it outlives its context.
#include "api/internal.h"

#include "layer/spec.h"
#include "select/passed_over.h"

typedef struct {
    tunescope_choice choice;
    VECTOR(tunescope_candidate) candidates;
} ExplainedLayer;

struct tunescope_plan {
    VECTOR(ExplainedLayer) layers;
    Strings texts;
};

// Takes over the text, which may be NULL.
static const char *keep(tunescope_plan *plan, char *text)
{
    vector_push(&plan->texts, text);
    return text;
}

static void explain(tunescope_plan *plan, const Selector *selector, const char *name,
                    const Layer *layer, const char *inserted)
{
    Selection selection = selector_select(selector, layer);
    const Choice *choice = selector->planned ? &selector->planned->choice : &selection.choice;
    const Kernel *kernel = choice->kernel;
    ExplainedLayer explained = {{
        .name = keep(plan, xstrdup(name)),
        .layer = keep(plan, spec_format(kernel ? &choice->layer : layer)),
        .kernel = kernel ? keep(plan, xstrdup(kernel->name)) : NULL,
        .config = kernel ? keep(plan, config_format(kernel, &choice->config)) : NULL,
        .source = kernel ? source_names.names[choice->source] : NULL,
        .why = keep(plan, xstrdup(selection.why)),
        .inserted = keep(plan, xstrdup(inserted)),
        .time_us = kernel ? choice_time_us(choice) : 0,
    }};
    vector_each (verdict, &selection.verdicts) {
        tunescope_candidate candidate = {
            keep(plan, xstrdup(verdict->kernel->name)),
            verdict->usable ? NULL : keep(plan, reasons_join(&verdict->reasons)),
            verdict->usable ? verdict->priority : 0,
        };
        vector_push(&explained.candidates, candidate);
    }
    vector_push(&plan->layers, explained);
    selection_free(&selection);
}

static void explain_schedule(tunescope_plan *plan, Selector selector, const Schedule *schedule)
{
    vector_each (placement, &schedule->placements) {
        PlannedChoice planned = {placement->choice, placement->variant, placement->copying};
        selector.planned = placement->step ? &planned : NULL;
        explain(plan, &selector, placement->name,
                placement->step ? &placement->step->layer : &placement->variant, placement->why);
    }
}

typedef struct {
    const tunescope_model *model;
    tunescope_plan *plan;
} PlanRequest;

static bool make_plan(void *state, Task *task, Error *error)
{
    const PlanRequest *request = state;
    Context *core = api_open(request->model);
    Planning planning = {0};
    Selector selector;
    bool ok = (!core->model || (planning_begin(&planning, core, error) &&
                                planning_schedule(&planning, task, error))) &&
              context_selector(core, &selector, error);
    if (ok && planning.schedule.placements.count) {
        explain_schedule(request->plan, selector, &planning.schedule);
    } else if (ok) {
        // A single layer, or a model that has no schedule since no kernel can take some layer.
        vector_each (named, &core->layers) {
            explain(request->plan, &selector, named->name, &named->layer, NULL);
            passed_over_note_all(&selector, &named->layer, &planning.passed_over);
        }
    }
    vector_each (note, &planning.passed_over)
        task_note(task, "%s", *note);
    if (ok && core->model && core->model->network.unsupported.count)
        task_note(task, "The plan leaves out the unsupported nodes.");
    planning_free(&planning);
    return ok;
}

tunescope_status tunescope_make_plan(tunescope_model *model, tunescope_plan **plan)
{
    if (plan)
        *plan = NULL;
    if (!model || !plan)
        return api_fail_null(__func__);
    PlanRequest request = {model, xcalloc(1, sizeof **plan)};
    tunescope_status status = api_call(&(ApiCall){model->context, make_plan, &request});
    if (status == TUNESCOPE_OK)
        *plan = request.plan;
    else
        tunescope_plan_free(request.plan);
    return status;
}

const tunescope_choice *tunescope_plan_choice(const tunescope_plan *plan, size_t layer)
{
    return plan && layer < plan->layers.count ? &plan->layers.items[layer].choice : NULL;
}

const tunescope_candidate *tunescope_plan_candidate(const tunescope_plan *plan, size_t layer,
                                                    size_t index)
{
    if (!tunescope_plan_choice(plan, layer) || index >= plan->layers.items[layer].candidates.count)
        return NULL;
    return &plan->layers.items[layer].candidates.items[index];
}

void tunescope_plan_free(tunescope_plan *plan)
{
    if (!plan)
        return;
    vector_each (layer, &plan->layers)
        vector_free(&layer->candidates);
    vector_free(&plan->layers);
    strings_free(&plan->texts);
    free(plan);
}
