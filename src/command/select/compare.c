// `compare`: the choices for all layers under two devices, profiles or caches.
#include "base/file.h"
#include "command/layers/open.h"
#include "command/select/describe.h"
#include "command/workspace.h"
#include "context/caches.h"
#include "layer/spec.h"
#include "model/plan/choices.h"
#include "select/nearest.h"
#include "select/snapshot.h"

#include <string.h>

enum { REPORT_EVERY = 256 };

typedef struct {
    Snapshot *snapshot;
    ModelChoices *choices; // NULL without a model
} Side;

typedef struct {
    LayerList layers;
    Side sides[2];
} Comparison;

// Returns the side's title, or NULL.
static const char *open_side(Workspace *workspace, const char *argument, Side *side, Error *error)
{
    bool is_cache = (file_exists(argument) || file_has_extension(argument, ".json")) &&
                    !open_is_profile(argument);
    const Device *device = is_cache ? context_device(workspace->context, error)
                                    : context_find_device(workspace->context, argument, error);
    const Catalog *catalog = device ? context_catalog(workspace->context, error) : NULL;
    if (!catalog)
        return NULL;
    Cache *cache = NULL;
    if (is_cache || workspace->context->mode != TUNING_DISABLED) {
        char *path = is_cache ? xstrdup(argument) : open_caches_path(workspace->context, device);
        cache = cache_read(path, !is_cache, error);
        free(path);
        if (!cache)
            return NULL;
    }
    Neighbours *neighbours = NULL;
    Selector selector =
        context_selector_for(workspace->context, catalog, device, cache, &neighbours);
    side->snapshot = snapshot_new(&selector);
    if (workspace->context->model)
        side->choices =
            model_choices_new(workspace->context->model, &workspace->context->layers, &selector);
    neighbours_free(neighbours);
    cache_release(cache);
    return is_cache ? argument : device->name;
}

static bool same_choice(const Choice *a, const Choice *b)
{
    if (!a->kernel || !b->kernel)
        return a->kernel == b->kernel;
    return a->kernel == b->kernel && spec_equal(&a->layer, &b->layer) &&
           memcmp(&a->config, &b->config, sizeof a->config) == 0 &&
           (a->kernel->source || a->index == b->index);
}

// Why this side doesn't use the other side's kernel.
static char *why_not(const Selection *selection, const Kernel *kernel)
{
    vector_each (verdict, &selection->verdicts)
        if (verdict->kernel == kernel && !verdict->usable)
            return reasons_join(&verdict->reasons);
    return NULL;
}

static bool compare_layer(const Side sides[2], const NamedLayer *named, cJSON *row)
{
    Selection selections[2];
    for (int i = 0; i < 2; i++) {
        Selector selector = *snapshot_selector(sides[i].snapshot);
        selector.planned = model_choices_find(sides[i].choices, named->name);
        selections[i] = selector_select(&selector, &named->layer);
    }
    bool same = same_choice(&selections[0].choice, &selections[1].choice);
    json_add_string(row, "name", named->name);
    json_add_owned(row, "layer", spec_format(&named->layer));
    cJSON_AddBoolToObject(row, "same", same);
    for (int i = 0; i < 2; i++) {
        cJSON *side = cJSON_AddObjectToObject(row, i ? "b" : "a");
        describe_choice(&selections[i].choice, side);
        json_add_owned(side, "rejects_other",
                       why_not(&selections[i], selections[!i].choice.kernel));
    }
    for (int i = 0; i < 2; i++)
        selection_free(&selections[i]);
    return same;
}

static void compare_layers(Task *task, void *state, Outcome *outcome)
{
    const Comparison *comparison = state;
    const LayerList *layers = &comparison->layers;
    Error cancelled;
    for (int i = 0; i < 2; i++)
        if (comparison->sides[i].choices &&
            !model_choices_make(comparison->sides[i].choices, task, &cancelled))
            return;
    cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
    int64_t different = 0;
    for (size_t i = 0; i < layers->count && !task_cancelled(task); i++) {
        if (i % REPORT_EVERY == 0)
            task_report(task, (double)i / (double)layers->count, -1, "comparing");
        different += !compare_layer(comparison->sides, &layers->items[i], json_append_object(rows));
    }
    json_add_integer(outcome->data, "different", different);
    outcome->status = different ? STATUS_NO : STATUS_OK;
}

static void release(void *state)
{
    Comparison *comparison = state;
    for (int i = 0; i < 2; i++) {
        snapshot_free(comparison->sides[i].snapshot);
        model_choices_release(comparison->sides[i].choices);
    }
    layer_list_free(&comparison->layers);
    free(comparison);
}

static bool compare(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    if (!workspace->context->layers.count)
        return error_set(error, ERROR_USAGE,
                         "no layers are open to compare; try 'open example:resnet50'");
    Comparison *comparison = xcalloc(1, sizeof *comparison);
    for (size_t i = 0; i < 2; i++) {
        const char *title =
            open_side(workspace, invocation_argument(invocation, i), &comparison->sides[i], error);
        if (!title) {
            release(comparison);
            return false;
        }
        json_add_string(outcome->data, i ? "b" : "a", title);
    }
    comparison->layers = layer_list_copy(&workspace->context->layers);
    job_query(outcome, compare_layers, comparison, release);
    return true;
}

const Command compare_commands[] = {
    {"compare", "A B", 2, 2, COMPLETE_DEVICE, NULL,
     "Show how the choices for the open layers differ between two devices, profiles or caches",
     "A device or a profile is judged with its saved cache, and a cache with the current device. "
     "A pipe is read as a cache. The status is 1 when any choice differs.",
     compare},
    {0},
};
