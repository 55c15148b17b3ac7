#include "context/edit/layer_history.h"

#include "base/clock.h"

#include <string.h>

typedef enum { CHANGE_INSERT, CHANGE_REMOVE, CHANGE_REPLACE } LayerEditKind;

typedef struct {
    LayerEditKind kind;
    size_t position;
    NamedLayer named; // what goes there; only an insertion has a name
} LayerEdit;

typedef struct {
    char *label;
    double when;
    bool edited;               // the layers count as unsaved once it is taken
    VECTOR(LayerEdit) changes; // made from the last to the first
} LayerStep;

typedef VECTOR(LayerStep) LayerSteps;

struct LayerHistory {
    LayerSteps steps[2]; // by UndoDirection
};

// Returns the change that takes it back.
static LayerEdit make_change(LayerList *layers, LayerEdit change)
{
    if (change.kind == CHANGE_INSERT)
        vector_push(layers, change.named);
    NamedLayer *at = &layers->items[change.position];
    size_t behind = (layers->count - change.position - 1) * sizeof *at;
    NamedLayer old = *at;
    if (change.kind == CHANGE_REPLACE) {
        at->layer = change.named.layer;
        return (LayerEdit){CHANGE_REPLACE, change.position, {NULL, old.layer}};
    }
    if (change.kind == CHANGE_REMOVE) {
        memmove(at, at + 1, behind);
        layers->count--;
        return (LayerEdit){CHANGE_INSERT, change.position, old};
    }
    memmove(at + 1, at, behind);
    *at = change.named;
    return (LayerEdit){CHANGE_REMOVE, change.position};
}

static void steps_free(LayerSteps *steps)
{
    vector_each (step, steps) {
        vector_each (change, &step->changes)
            free(change->named.name);
        vector_free(&step->changes);
        free(step->label);
    }
    vector_free(steps);
}

void layer_history_begin(Context *context, const char *label)
{
    if (!context->layer_history)
        context->layer_history = xcalloc(1, sizeof *context->layer_history);
    LayerSteps *steps = context->layer_history->steps;
    steps_free(&steps[DIRECTION_REDO]);
    vector_push(&steps[DIRECTION_UNDO],
                (LayerStep){xstrdup(label), clock_now(), context->layers_edited});
    context->layers_edited = true;
}

static void record(Context *context, LayerEdit change)
{
    LayerStep *step = vector_last(&context->layer_history->steps[DIRECTION_UNDO]);
    vector_push(&step->changes, make_change(&context->layers, change));
}

void layer_history_add(Context *context, const char *name, const Layer *layer)
{
    record(context, (LayerEdit){CHANGE_INSERT, context->layers.count, {xstrdup(name), *layer}});
}

void layer_history_set(Context *context, NamedLayer *named, const Layer *layer)
{
    record(context,
           (LayerEdit){CHANGE_REPLACE, (size_t)(named - context->layers.items), {NULL, *layer}});
}

void layer_history_remove(Context *context, NamedLayer *named)
{
    record(context, (LayerEdit){CHANGE_REMOVE, (size_t)(named - context->layers.items)});
}

const char *layer_history_next(const Context *context, UndoDirection direction, double *when)
{
    if (!context->layer_history || !context->layer_history->steps[direction].count)
        return NULL;
    const LayerStep *step = vector_last(&context->layer_history->steps[direction]);
    *when = step->when;
    return step->label;
}

void layer_history_take(Context *context, UndoDirection direction)
{
    LayerSteps *steps = context->layer_history->steps;
    LayerStep step = steps[direction].items[--steps[direction].count];
    LayerStep inverse = {step.label, clock_now(), context->layers_edited};
    for (size_t i = step.changes.count; i-- > 0;)
        vector_push(&inverse.changes, make_change(&context->layers, step.changes.items[i]));
    vector_free(&step.changes);
    context->layers_edited = step.edited;
    vector_push(&steps[direction == DIRECTION_UNDO ? DIRECTION_REDO : DIRECTION_UNDO], inverse);
}

void layer_history_note_saved(Context *context)
{
    context->layers_edited = false;
    for (size_t i = 0; context->layer_history && i < COUNT_OF(context->layer_history->steps); i++)
        vector_each (step, &context->layer_history->steps[i])
            step->edited = true;
}

void layer_history_clear(Context *context)
{
    for (size_t i = 0; context->layer_history && i < COUNT_OF(context->layer_history->steps); i++)
        steps_free(&context->layer_history->steps[i]);
    free(context->layer_history);
    context->layer_history = NULL;
}
