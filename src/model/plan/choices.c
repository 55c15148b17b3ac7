#include "model/plan/choices.h"

#include "layer/spec.h"
#include "model/plan/schedule.h"
#include "select/snapshot.h"

#include <string.h>

struct ModelChoices {
    int references;
    Model *model;
    LayerList layers;
    Snapshot *snapshot;
    VECTOR(PlannedChoice) planned;
    Map positions; // by name
    Strings texts;
    Strings whys; // for each of `planned`: why a reorder was inserted; empty for a step
};

ModelChoices *model_choices_new(Model *model, const LayerList *layers, const Selector *selector)
{
    ModelChoices *choices = xmalloc(sizeof *choices);
    *choices =
        (ModelChoices){1, model_retain(model), layer_list_copy(layers), snapshot_new(selector)};
    return choices;
}

ModelChoices *model_choices_retain(ModelChoices *choices)
{
    if (choices)
        choices->references++;
    return choices;
}

void model_choices_release(ModelChoices *choices)
{
    if (!choices || --choices->references)
        return;
    model_release(choices->model);
    layer_list_free(&choices->layers);
    snapshot_free(choices->snapshot);
    vector_free(&choices->planned);
    map_free(&choices->positions);
    strings_free(&choices->texts);
    strings_free(&choices->whys);
    free(choices);
}

static void add_planned(ModelChoices *choices, const Map *open, Placement *placement)
{
    if (placement->step && !map_get(open, placement->name, NULL))
        return;
    map_set(&choices->positions, placement->name, choices->planned.count);
    vector_push(&choices->planned,
                (PlannedChoice){placement->choice, placement->variant, placement->copying});
    vector_push(&choices->texts, placement->copying);
    placement->copying = NULL;
    strings_add(&choices->whys, placement->why ? placement->why : "");
}

bool model_choices_make(ModelChoices *choices, const Task *task, Error *error)
{
    const Network *network = &choices->model->network;
    SCOPED_WITH(layer_list_free) LayerList overrides = {0};
    SCOPED_WITH(map_free) Map open = {0};
    for (size_t i = 0; i < choices->layers.count && !task_cancelled(task); i++) {
        const NamedLayer *named = &choices->layers.items[i];
        const Step *step = network_find_step(network, named->name);
        if (step && schedule_accepts(step, &named->layer)) {
            layer_list_add(&overrides, named->name, &named->layer);
            map_set(&open, named->name, 0);
        }
    }
    SCOPED_WITH(schedule_free) Schedule schedule = {0};
    if (!schedule_select(network, &overrides, snapshot_selector(choices->snapshot), task, &schedule,
                         error) ||
        !task_continue(task, error))
        return false;
    vector_each (placement, &schedule.placements)
        add_planned(choices, &open, placement);
    vector_each (copy, &schedule.free_copies) {
        // No kernel runs on its places.
        copy->placement.choice.layer = copy->placement.variant;
        add_planned(choices, &open, &copy->placement);
    }
    return true;
}

const PlannedChoice *model_choices_find(const ModelChoices *choices, const char *name)
{
    size_t position;
    return choices && name && map_get(&choices->positions, name, &position)
               ? &choices->planned.items[position]
               : NULL;
}

const char *model_choices_why_inserted(const ModelChoices *choices, const char *name)
{
    const PlannedChoice *planned = model_choices_find(choices, name);
    const char *why = planned ? choices->whys.items[planned - choices->planned.items] : "";
    return *why ? why : NULL;
}

bool model_choices_match(const ModelChoices *choices, const Model *model, const Selector *selector)
{
    return choices->model == model && snapshot_matches(choices->snapshot, selector);
}

bool model_choices_match_layers(const ModelChoices *choices, const LayerList *layers)
{
    bool same = choices->layers.count == layers->count;
    for (size_t i = 0; same && i < layers->count; i++) {
        const NamedLayer *own = &choices->layers.items[i], *other = &layers->items[i];
        // Comparing bytes is quicker than printing two specs.
        same =
            strcmp(own->name, other->name) == 0 &&
            (memcmp((const char *)&own->layer, (const char *)&other->layer, sizeof(Layer)) == 0 ||
             spec_equal(&own->layer, &other->layer));
    }
    return same;
}
