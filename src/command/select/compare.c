// `compare`: the choices for all layers under two devices, profiles or caches.
#include "base/file.h"
#include "command/cache/open.h"
#include "command/layers/open.h"
#include "command/select/describe.h"
#include "command/workspace.h"
#include "layer/spec.h"
#include "select/nearest.h"

#include <string.h>

typedef struct {
    const char *title;
    Selector selector;
    Cache *cache;
    Neighbours *neighbours;
} Side;

static bool open_side(Workspace *workspace, const char *argument, Side *side, Error *error)
{
    bool is_cache = (file_exists(argument) || file_has_extension(argument, ".json")) &&
                    !open_is_profile(argument);
    const Device *device = is_cache ? workspace_device(workspace, error)
                                    : workspace_find_device(workspace, argument, error);
    const Catalog *catalog = device ? workspace_catalog(workspace, error) : NULL;
    if (!catalog)
        return false;
    if (is_cache || workspace->mode != TUNING_DISABLED) {
        char *path = is_cache ? xstrdup(argument) : open_caches_path(workspace, device);
        side->cache = cache_read(path, !is_cache, error);
        free(path);
        if (!side->cache)
            return false;
    }
    side->title = is_cache ? argument : device->name;
    side->selector =
        workspace_selector_for(workspace, catalog, device, side->cache, &side->neighbours);
    return true;
}

static bool same_choice(const Choice *a, const Choice *b)
{
    if (!a->kernel || !b->kernel)
        return a->kernel == b->kernel;
    char *variant_a = spec_format(&a->layer), *variant_b = spec_format(&b->layer);
    bool same = a->kernel == b->kernel && strcmp(variant_a, variant_b) == 0 &&
                memcmp(&a->config, &b->config, sizeof a->config) == 0 &&
                (a->kernel->source || a->index == b->index);
    free(variant_a);
    free(variant_b);
    return same;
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
    for (int i = 0; i < 2; i++)
        selections[i] = selector_select(&sides[i].selector, &named->layer);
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

static bool compare(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    if (!workspace->layers.count)
        return error_set(error, ERROR_USAGE,
                         "no layers are open to compare; try 'open example:resnet50'");
    Side sides[2] = {0};
    bool ok = open_side(workspace, invocation_argument(invocation, 0), &sides[0], error) &&
              open_side(workspace, invocation_argument(invocation, 1), &sides[1], error);
    if (ok) {
        json_add_string(outcome->data, "a", sides[0].title);
        json_add_string(outcome->data, "b", sides[1].title);
        cJSON *rows = cJSON_AddArrayToObject(outcome->data, "layers");
        int64_t different = 0;
        vector_each (named, &workspace->layers)
            different += !compare_layer(sides, named, json_append_object(rows));
        json_add_integer(outcome->data, "different", different);
        outcome->status = different ? STATUS_NO : STATUS_OK;
    }
    for (int i = 0; i < 2; i++) {
        neighbours_free(sides[i].neighbours);
        cache_release(sides[i].cache);
    }
    return ok;
}

const Command compare_commands[] = {
    {"compare", "A B", 2, 2, COMPLETE_DEVICE, NULL,
     "Show how the choices for the open layers differ between two devices, profiles or caches",
     "A device or a profile is judged with its saved cache, and a cache with the current device. "
     "A pipe is read as a cache. The status is 1 when any choice differs.",
     compare},
    {0},
};
