#include "context/edit/better_kernels.h"

#include "context/edit/layer_history.h"
#include "context/edit/what_if.h"
#include "layer/spec.h"
#include "model/plan/schedule.h"

ImprovementSearch *improvement_search_new(Context *context, const Strings *arguments, Error *error)
{
    Selector selector;
    LayerList layers = {0};
    if (!context_find_layers(context, arguments, &layers, error) ||
        !context_selector(context, &selector, error)) {
        layer_list_free(&layers);
        return NULL;
    }
    ImprovementSearch *search = xmalloc(sizeof *search);
    *search = (ImprovementSearch){layers, snapshot_new(&selector),
                                  context->model ? model_retain(context->model) : NULL,
                                  model_choices_retain(context_choices(context, &selector))};
    return search;
}

// A model doesn't take every change, as of an input that is a part of another tensor.
static bool suits_model(const ImprovementSearch *search, const char *name, const Layer *changed)
{
    const Step *step = search->model ? network_find_step(&search->model->network, name) : NULL;
    return !step || schedule_accepts(step, changed);
}

bool improvement_search_run(ImprovementSearch *search, Task *task, Error *error)
{
    Selector selector = *snapshot_selector(search->snapshot);
    // Models repeat their layers.
    SCOPED_WITH(map_free) Map positions = {0};
    SCOPED VECTOR(BetterKernel) answers = {0};
    vector_each (named, &search->layers) {
        if (!task_continue(task, error))
            return false;
        task_report(task, (double)(named - search->layers.items) / (double)search->layers.count, -1,
                    "trying layouts");
        selector.planned = model_choices_find(search->choices, named->name);
        SCOPED char *spec =
            spec_format(selector.planned ? &selector.planned->choice.layer : &named->layer);
        size_t position = answers.count;
        if (map_add(&positions, spec, &position)) {
            BetterKernel better;
            if (!better_kernel_find(&selector, &named->layer, &better))
                better.then.kernel = NULL;
            vector_push(&answers, better);
        }
        const BetterKernel *better = &answers.items[position];
        if (better->then.kernel && suits_model(search, named->name, &better->then.layer))
            vector_push(&search->found, (LayerImprovement){named, *better});
    }
    return true;
}

bool improvement_search_apply(Context *context, const ImprovementSearch *search, Error *error)
{
    vector_each (found, &search->found)
        if (!what_if_find_open(context, found->named->name, &found->named->layer, error))
            return false;
    SCOPED char *label = xasprintf("what-if (%zu changed)", search->found.count);
    if (search->found.count)
        layer_history_begin(context, label);
    vector_each (found, &search->found)
        layer_history_set(context, layer_list_find(&context->layers, found->named->name),
                          &found->better.then.layer);
    return true;
}

void improvement_search_free(ImprovementSearch *search)
{
    layer_list_free(&search->layers);
    snapshot_free(search->snapshot);
    model_release(search->model);
    model_choices_release(search->choices);
    vector_free(&search->found);
    free(search);
}
