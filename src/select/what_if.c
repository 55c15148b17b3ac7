#include "select/what_if.h"

#include "base/number.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "select/what_if_moves.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { MOST_MOVES = 12, MOST_DETOURS = 6 };

typedef struct {
    const Kernel *kernel;
    int start; // the distance before the move
    Situation best;
    int distance; // of `best`
    // Moves that fix one check and break another, to go on from when nothing simply helps.
    VECTOR(Situation) detours;
    const Situation *from;
    bool few_tries;
} WhatIfStep;

// Per check that it fixes, so that a small move isn't passed over for a large one.
static double cost_per_check(const WhatIfStep *step, const Situation *moved, int distance)
{
    return (moved->cost - step->from->cost) / (step->start - distance);
}

static void consider(const Situation *moved, void *context)
{
    WhatIfStep *step = context;
    double to_beat =
        step->distance < step->start ? cost_per_check(step, &step->best, step->distance) : INFINITY;
    // A verdict is slow, so skip a move that would lose even if it fixed every check.
    if (cost_per_check(step, moved, 0) >= to_beat)
        return;
    int distance = verdict_distance(step->kernel, &moved->layer, &moved->device, step->few_tries);
    if (distance < step->start && cost_per_check(step, moved, distance) < to_beat) {
        step->best = *moved;
        step->distance = distance;
    }
    const Layer *old = &step->from->layer;
    bool relaid = moved->layer.inputs[0].layout != old->inputs[0].layout ||
                  moved->layer.inputs[0].type != old->inputs[0].type ||
                  moved->layer.window.size.x != old->window.size.x ||
                  moved->layer.groups != old->groups;
    if (distance <= step->start + 1 && relaid && step->detours.count < MOST_DETOURS)
        vector_push(&step->detours, *moved);
}

// Where a larger device would do, few other moves can, and each would fail slowly.
static void try_more_room(WhatIfStep *step)
{
    Situation roomy = moves_make_room(step->from);
    consider(&roomy, step);
    step->few_tries = step->distance == 0;
}

// Takes the best move while one helps. Returns whether the kernel became usable.
static bool descend(const Kernel *kernel, Situation *situation, bool may_detour)
{
    int distance = verdict_distance(kernel, &situation->layer, &situation->device, false);
    for (int moves = 0; distance > 0 && moves < MOST_MOVES; moves++) {
        WhatIfStep step = {kernel, distance, *situation, distance, .from = situation};
        if (distance == 1 && !situation->keeps_maths)
            try_more_room(&step);
        moves_of_storage(kernel, situation, consider, &step);
        if (!situation->keeps_maths &&
            (step.distance == distance || cost_per_check(&step, &step.best, step.distance) > 2))
            moves_of_shape(kernel, situation, consider, &step);
        bool stuck = step.distance == distance;
        for (size_t i = 0; i < step.detours.count && stuck && may_detour && step.distance; i++) {
            step.best = step.detours.items[i];
            step.distance = descend(kernel, &step.best, false) ? 0 : distance;
        }
        vector_free(&step.detours);
        if (step.distance == distance)
            return false;
        *situation = step.best;
        distance = step.distance;
    }
    return distance == 0;
}

static Layer closest_variant(const Kernel *kernel, const Layer *layer, const Device *device)
{
    Variants variants;
    variants_of(layer, &variants);
    size_t closest = 0;
    int best = INT_MAX;
    for (size_t i = 0; i < variants.count; i++) {
        int distance = verdict_distance(kernel, &variants.items[i], device, false);
        if (distance < best) {
            best = distance;
            closest = i;
        }
    }
    return variants.items[closest];
}

// Raises each limit of the real device only as far as it must, in doublings.
static void keep_needed_limits(const Kernel *kernel, const Device *real, Situation *found)
{
    Device less = found->device;
    less.max_work_group_size = real->max_work_group_size;
    memcpy(less.max_work_item_sizes, real->max_work_item_sizes, sizeof less.max_work_item_sizes);
    while (less.max_work_group_size < found->device.max_work_group_size &&
           !verdict_usable(kernel, &found->layer, &less, NULL))
        moves_set_group_size(&less, max_i64(2 * less.max_work_group_size, 1));
    less.local_memory_bytes = real->local_memory_bytes;
    while (less.local_memory_bytes < found->device.local_memory_bytes &&
           !verdict_usable(kernel, &found->layer, &less, NULL))
        less.local_memory_bytes = max_i64(2 * less.local_memory_bytes, 1024);
    found->device = less;
}

static char *join_without(const Strings *words, size_t left_out)
{
    Text text = {0};
    for (size_t i = 0; i < words->count; i++) {
        if (i != left_out && *words->items[i]) {
            text_separate(&text, " ");
            text_append(&text, words->items[i]);
        }
    }
    return text_take(&text);
}

static bool works(const Kernel *kernel, const Layer *layer, const char *changes,
                  const Device *device, Layer *changed)
{
    if (!spec_change(layer, changes, changed, IGNORE_ERROR))
        return false;
    Variants variants;
    variants_of(changed, &variants);
    for (size_t i = 0; i < variants.count; i++)
        if (verdict_usable(kernel, &variants.items[i], device, NULL))
            return true;
    return false;
}

// Every kind names these fields alike: layout, out_layout, in_pad, in2_pad. `pad` is the filter's.
static char *join_maths_changes(const Strings *words)
{
    Text text = {0};
    vector_each (word, words) {
        if (**word && !strstr(*word, "layout=") && !strstr(*word, "_pad=")) {
            text_separate(&text, " ");
            text_append(&text, *word);
        }
    }
    return text_take(&text);
}

// Drops each change that turns out not to be needed, and proves the rest as a user would type it.
static bool keep_needed_changes(const Kernel *kernel, const Layer *layer, const Situation *found,
                                WhatIf *what_if)
{
    SCOPED char *all = spec_difference(layer, &found->layer);
    SCOPED_STRINGS Strings words = strings_split(all, " ");
    for (size_t i = words.count; i-- > 0;) {
        SCOPED char *fewer = join_without(&words, i);
        if (*words.items[i] && works(kernel, layer, fewer, &found->device, &what_if->layer)) {
            *words.items[i] = '\0';
            i = words.count; // one that was kept may have been needed only because of this
        }
    }
    what_if->layer_changes = join_without(&words, words.count);
    what_if->maths_changes = join_maths_changes(&words);
    return works(kernel, layer, what_if->layer_changes, &found->device, &what_if->layer);
}

static bool search(const Kernel *kernel, const Layer *layer, const Device *device, bool keeps_maths,
                   WhatIf *what_if)
{
    *what_if = (WhatIf){0};
    const uint64_t *sets = kernel->key.sets;
    uint32_t real_layouts = BIT(LAYOUT_ANY) - 1;
    if (kernel->defect || !(kernel->kinds & BIT(layer->kind)) ||
        !(sets[KEY_INPUT_LAYOUTS] & real_layouts) || !(sets[KEY_OUTPUT_LAYOUTS] & real_layouts))
        return false;
    Situation situation = {.device = *device, .keeps_maths = keeps_maths};
    situation.device.capabilities |= (uint32_t)sets[KEY_CAPABILITIES];
    situation.layer = closest_variant(kernel, layer, &situation.device);
    if (!descend(kernel, &situation, true))
        return false;
    keep_needed_limits(kernel, device, &situation);
    if (!keep_needed_changes(kernel, layer, &situation, what_if)) {
        what_if_free(what_if);
        return false;
    }
    const Device *needed = &situation.device;
    what_if->capabilities = needed->capabilities & ~device->capabilities;
    what_if->changes_type = needed->type != device->type;
    what_if->device_type = needed->type;
    if (needed->max_work_group_size != device->max_work_group_size)
        what_if->work_group_size = needed->max_work_group_size;
    if (needed->local_memory_bytes != device->local_memory_bytes)
        what_if->local_memory_bytes = needed->local_memory_bytes;
    return true;
}

bool what_if_find(const Kernel *kernel, const Layer *layer, const Device *device, WhatIf *what_if)
{
    bool found = search(kernel, layer, device, false, what_if);
    WhatIf harmless;
    // The search is greedy, so a change of the maths may have hidden several harmless ones.
    if ((found && !*what_if->maths_changes) || !search(kernel, layer, device, true, &harmless))
        return found;
    what_if_free(what_if);
    *what_if = harmless;
    return true;
}

bool what_if_find_harmless(const Kernel *kernel, const Layer *layer, const Device *device,
                           WhatIf *what_if)
{
    if (kernel->key.sets[KEY_CAPABILITIES] & ~device->capabilities ||
        !search(kernel, layer, device, true, what_if))
        return false;
    if (!*what_if->maths_changes)
        return true;
    what_if_free(what_if);
    return false;
}

bool what_if_needs_device(const WhatIf *what_if)
{
    return what_if->capabilities || what_if->changes_type || what_if->work_group_size ||
           what_if->local_memory_bytes;
}

char *what_if_describe(const WhatIf *what_if)
{
    Text needs = {0}, text = {0};
    for (Capability capability = 0; capability < CAPABILITY_COUNT; capability++) {
        if (what_if->capabilities & BIT(capability)) {
            text_separate(&needs, ", ");
            text_append(&needs, capability_origin(capability));
        }
    }
    if (what_if->work_group_size) {
        text_separate(&needs, ", ");
        text_printf(&needs, "work-groups of %" PRId64, what_if->work_group_size);
    }
    if (what_if->local_memory_bytes) {
        text_separate(&needs, ", ");
        text_printf(&needs, "%" PRId64 " bytes of local memory", what_if->local_memory_bytes);
    }
    text_append(&text, what_if->layer_changes);
    if (what_if_needs_device(what_if)) {
        text_separate(&text, ", on ");
        text_printf(&text, "a %s%s%s",
                    !what_if->changes_type               ? "device"
                    : what_if->device_type == DEVICE_GPU ? "GPU"
                                                         : "CPU",
                    needs.length ? " with " : "", text_view(&needs));
    }
    text_free(&needs);
    return text_take(&text);
}

cJSON *what_if_to_json(const WhatIf *what_if)
{
    cJSON *object = cJSON_CreateObject();
    json_add_owned(object, "text", what_if_describe(what_if));
    json_add_string(object, "changes", what_if->layer_changes);
    cJSON_AddBoolToObject(object, "keeps_maths", !*what_if->maths_changes);
    json_add_string(object, "maths_changes", what_if->maths_changes);
    json_add_owned(object, "layer", spec_format(&what_if->layer));
    if (!what_if_needs_device(what_if)) {
        cJSON_AddNullToObject(object, "device");
        return object;
    }
    cJSON *device = cJSON_AddObjectToObject(object, "device");
    json_add_set(device, "capabilities", &capability_names, what_if->capabilities);
    if (what_if->changes_type)
        json_add_string(device, "type", device_type_names.names[what_if->device_type]);
    if (what_if->work_group_size)
        json_add_integer(device, "max_work_group_size", what_if->work_group_size);
    if (what_if->local_memory_bytes)
        json_add_integer(device, "local_memory_bytes", what_if->local_memory_bytes);
    return object;
}

void what_if_free(WhatIf *what_if)
{
    free(what_if->layer_changes);
    free(what_if->maths_changes);
    what_if->layer_changes = what_if->maths_changes = NULL;
}
