#include "select/pick.h"

#include "layer/variants.h"
#include "select/passed_over.h"

#include <inttypes.h>
#include <string.h>

bool pick_request_is_empty(const PickRequest *request)
{
    return !request->kernel && !request->config && !request->has_index;
}

void pick_request_free(PickRequest *request)
{
    free(request->kernel);
    free(request->config);
}

// Takes over the reasons.
static void add_refusal(Pick *pick, const Kernel *kernel, Reasons *reasons)
{
    vector_push(&pick->refusals, (Refusal){kernel, *reasons});
    *reasons = (Reasons){0};
}

// The reasons of the kernels that were allowed to compete, or of all when none was.
static void explain_refusal(const Selector *selector, const Layer *layer, Selection *selection,
                            Pick *pick)
{
    pick->why_not = xstrdup(selection->why);
    vector_each (verdict, &selection->verdicts)
        if (selector_allows(selector, verdict->kernel, layer))
            add_refusal(pick, verdict->kernel, &verdict->reasons);
    if (pick->refusals.count)
        return;
    vector_each (verdict, &selection->verdicts)
        add_refusal(pick, verdict->kernel, &verdict->reasons);
}

static void select_kernel(Selector selector, const Layer *layer, const char *wanted, Pick *pick)
{
    SCOPED_STRINGS Strings forced = {0};
    if (wanted) {
        strings_add(&forced, wanted);
        selector.forced = &forced;
    }
    if (wanted && !selector_forces(&selector, layer->kind)) {
        pick->why_not =
            xasprintf("%s is not a kernel for %s layers", wanted, kind_names.names[layer->kind]);
        return;
    }
    passed_over_note_all(&selector, layer, &pick->passed_over);
    // With nothing else left, what was found wrong can still be inspected and tried again.
    selector.ignores_findings = !selector_choose(&selector, layer).kernel;
    SCOPED_WITH(selection_free) Selection selection = selector_select(&selector, layer);
    pick->choice = selection.choice;
    if (!pick->choice.kernel)
        explain_refusal(&selector, layer, &selection, pick);
}

static bool apply_request(const PickRequest *request, const Device *device, Choice *choice,
                          Error *error)
{
    const Kernel *kernel = choice->kernel;
    const Config chosen = choice->config;
    if (request->has_index && request->index >= config_count(kernel))
        return error_set(error, ERROR_USAGE,
                         "--index %" PRId64 ": the configurations of %s are 0 to %" PRId64,
                         request->index, kernel->name, config_count(kernel) - 1);
    if (request->has_index) {
        choice->index = request->index;
        if (request->index == DEFAULT_INDEX)
            verdict_usable(kernel, &choice->layer, device, &choice->config);
        else
            choice->config = config_at(kernel, request->index);
    }
    if (request->config) {
        if (!config_apply(kernel, request->config, &choice->config, error))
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
    SCOPED_WITH(reasons_free) Reasons reasons = {0};
    if (!verdict_config_fits(choice->kernel, &choice->layer, device, &choice->config, &reasons)) {
        SCOPED char *config = config_format(choice->kernel, &choice->config);
        pick->why_not = xasprintf("%s can't take the layer with %s", choice->kernel->name, config);
        add_refusal(pick, choice->kernel, &reasons);
        choice->kernel = NULL;
    }
}

static void apply_finding(const Selector *selector, const PickRequest *request, Pick *pick)
{
    Choice *choice = &pick->choice;
    SCOPED char *why = choice->kernel ? passed_over_reason(selector, choice) : NULL;
    if (!why)
        return;
    // It is no longer passed over.
    strings_free(&pick->passed_over);
    if (request->refuses_wrong) {
        SCOPED char *name = passed_over_name(choice);
        pick->why_not = xasprintf("%s can't be used: %s", name, why);
        choice->kernel = NULL;
    } else {
        strings_printf(&pick->passed_over, "Beware of this configuration of %s: %s.",
                       choice->kernel->name, why);
    }
}

bool pick_kernel(const Selector *selector, const Layer *layer, const PickRequest *request,
                 Pick *pick, Error *error)
{
    *pick = (Pick){0};
    if (request->kernel && !catalog_check_pattern(selector->catalog, request->kernel, error))
        return false;
    select_kernel(*selector, layer, request->kernel, pick);
    if (pick->choice.kernel && (request->config || request->has_index)) {
        if (!apply_request(request, selector->device, &pick->choice, error)) {
            pick_free(pick);
            return false;
        }
        move_to_fitting_variant(layer, selector->device, &pick->choice);
        check_config(selector->device, pick);
    }
    apply_finding(selector, request, pick);
    return true;
}

void pick_free(Pick *pick)
{
    free(pick->why_not);
    vector_each (refusal, &pick->refusals)
        reasons_free(&refusal->reasons);
    vector_free(&pick->refusals);
    strings_free(&pick->passed_over);
    *pick = (Pick){0};
}
