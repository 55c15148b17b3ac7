#include "command/run/pick.h"

#include "context/model_plan.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "select/passed_over.h"

#include <inttypes.h>
#include <string.h>

bool pick_read_wish(const Invocation *invocation, PickWish *wish, Error *error)
{
    *wish = (PickWish){invocation_value(invocation, "kernel"),
                       invocation_value(invocation, "config"), invocation_has(invocation, "index")};
    return invocation_integer(invocation, "index", DEFAULT_INDEX, INT64_MAX, &wish->index, error);
}

bool pick_wish_is_empty(const PickWish *wish)
{
    return !wish->kernel && !wish->config && !wish->has_index;
}

static void add_reasons(Pick *pick, const Kernel *kernel, const Reasons *reasons)
{
    if (!pick->reasons)
        pick->reasons = cJSON_CreateArray();
    cJSON *list = reasons_to_json(reasons);
    while (list->child) {
        cJSON *reason = cJSON_DetachItemViaPointer(list, list->child);
        json_add_string(reason, "kernel", kernel->name);
        cJSON_AddItemToArray(pick->reasons, reason);
    }
    cJSON_Delete(list);
}

// The reasons of the kernels that were allowed to compete, or of all when none was.
static void explain_refusal(const Selector *selector, const Layer *layer,
                            const Selection *selection, Pick *pick)
{
    pick->why_not = xstrdup(selection->why);
    vector_each (verdict, &selection->verdicts)
        if (selector_allows(selector, verdict->kernel, layer))
            add_reasons(pick, verdict->kernel, &verdict->reasons);
    if (pick->reasons)
        return;
    vector_each (verdict, &selection->verdicts)
        add_reasons(pick, verdict->kernel, &verdict->reasons);
}

static bool names_a_kernel_of_kind(const Selector *selector, LayerKind kind)
{
    vector_each (kernel, &selector->catalog->kernels)
        if ((*kernel)->kinds & BIT(kind) && strings_match(selector->forced, (*kernel)->name))
            return true;
    return false;
}

static void select_kernel(Selector selector, const Layer *layer, const char *wanted, Pick *pick)
{
    Strings forced = {0};
    if (wanted) {
        strings_add(&forced, wanted);
        selector.forced = &forced;
    }
    if (wanted && !names_a_kernel_of_kind(&selector, layer->kind)) {
        pick->why_not =
            xasprintf("%s is not a kernel for %s layers", wanted, kind_names.names[layer->kind]);
    } else {
        passed_over_note_all(&selector, layer, &pick->passed_over);
        // With nothing else left, what was found wrong can still be inspected and tried again.
        selector.ignores_findings = !selector_choose(&selector, layer).kernel;
        Selection selection = selector_select(&selector, layer);
        pick->choice = selection.choice;
        if (!pick->choice.kernel)
            explain_refusal(&selector, layer, &selection, pick);
        selection_free(&selection);
    }
    strings_free(&forced);
}

static bool apply_wish(const PickWish *wish, const Device *device, Choice *choice, Error *error)
{
    const Kernel *kernel = choice->kernel;
    const Config chosen = choice->config;
    if (wish->has_index && wish->index >= config_count(kernel))
        return error_set(error, ERROR_USAGE,
                         "--index %" PRId64 ": the configurations of %s are 0 to %" PRId64,
                         wish->index, kernel->name, config_count(kernel) - 1);
    if (wish->has_index) {
        choice->index = wish->index;
        if (wish->index == DEFAULT_INDEX)
            verdict_usable(kernel, &choice->layer, device, &choice->config);
        else
            choice->config = config_at(kernel, wish->index);
    }
    if (wish->config) {
        if (!config_apply(kernel, wish->config, &choice->config, error))
            return error_prefix(error, "--config");
        choice->index = config_index(kernel, &choice->config);
    }
    choice->source = SOURCE_FORCED;
    choice->verified &= memcmp(&chosen, &choice->config, sizeof chosen) == 0;
    return true;
}

// A configuration that was found on one variant of layout=any may not suit the chosen one.
static void move_to_fitting_variant(const Layer *layer, const Device *device, Choice *choice)
{
    Variants variants;
    variants_of(layer, &variants);
    for (const Layer *other = variants.items; other < variants.items + variants.count; other++)
        if (!verdict_config_fits(choice->kernel, &choice->layer, device, &choice->config, NULL) &&
            verdict_usable(choice->kernel, other, device, NULL) &&
            verdict_config_fits(choice->kernel, other, device, &choice->config, NULL))
            choice->layer = *other;
}

static void check_config(const Device *device, Pick *pick)
{
    Choice *choice = &pick->choice;
    Reasons reasons = {0};
    if (!verdict_config_fits(choice->kernel, &choice->layer, device, &choice->config, &reasons)) {
        char *config = config_format(choice->kernel, &choice->config);
        pick->why_not = xasprintf("%s can't take the layer with %s", choice->kernel->name, config);
        free(config);
        add_reasons(pick, choice->kernel, &reasons);
        choice->kernel = NULL;
    }
    reasons_free(&reasons);
}

static void heed_finding(const Selector *selector, const PickWish *wish, Pick *pick)
{
    Choice *choice = &pick->choice;
    char *why = choice->kernel ? passed_over_reason(selector, choice) : NULL;
    if (!why)
        return;
    // It is no longer passed over.
    strings_free(&pick->passed_over);
    if (wish->refuses_wrong) {
        char *name = passed_over_name(choice);
        pick->why_not = xasprintf("%s can't be used: %s", name, why);
        choice->kernel = NULL;
        free(name);
    } else {
        strings_printf(&pick->passed_over, "Beware of this configuration of %s: %s.",
                       choice->kernel->name, why);
    }
    free(why);
}

bool pick_kernel(Workspace *workspace, const Layer *layer, const PickWish *wish, Pick *pick,
                 Error *error)
{
    *pick = (Pick){0};
    Selector selector;
    if (!context_layer_selector(workspace->context, wish->layer_name, &selector, error) ||
        (wish->kernel && !catalog_check_pattern(selector.catalog, wish->kernel, error)))
        return false;
    select_kernel(selector, layer, wish->kernel, pick);
    if (pick->choice.kernel && (wish->config || wish->has_index)) {
        if (!apply_wish(wish, selector.device, &pick->choice, error)) {
            pick_free(pick);
            return false;
        }
        move_to_fitting_variant(layer, selector.device, &pick->choice);
        check_config(selector.device, pick);
    }
    heed_finding(&selector, wish, pick);
    return true;
}

void pick_describe(const Pick *pick, const Layer *layer, cJSON *object)
{
    const Choice *choice = &pick->choice;
    json_add_owned(object, "layer", spec_format(choice->kernel ? &choice->layer : layer));
    json_add_string(object, "kernel", choice->kernel ? choice->kernel->name : NULL);
    if (!choice->kernel) {
        cJSON_AddNullToObject(object, "index");
        json_add_string(object, "reason", pick->why_not);
        cJSON_AddItemToObject(object, "reasons",
                              pick->reasons ? cJSON_Duplicate(pick->reasons, true)
                                            : cJSON_CreateArray());
        return;
    }
    json_add_integer(object, "index", choice->index);
    cJSON_AddItemToObject(object, "config", config_to_json(choice->kernel, &choice->config));
    json_add_string(object, "source", source_names.names[choice->source]);
}

bool pick_for_command(Workspace *workspace, const Layer *layer, const PickWish *wish,
                      Choice *choice, Outcome *outcome, Error *error)
{
    Pick pick;
    if (!pick_kernel(workspace, layer, wish, &pick, error))
        return false;
    pick_describe(&pick, layer, outcome->data);
    *choice = pick.choice;
    outcome->status = choice->kernel ? STATUS_OK : STATUS_NO;
    pick_free(&pick);
    return true;
}

void pick_free(Pick *pick)
{
    free(pick->why_not);
    cJSON_Delete(pick->reasons);
    strings_free(&pick->passed_over);
    *pick = (Pick){0};
}
