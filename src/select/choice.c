#include "select/choice.h"

static const char *const sources[] = {"forced", "cache", "offline", "nearest", "priority"};
const Names source_names = NAMES("source", sources);

static bool is_listed(const Strings *patterns, const Kernel *kernel)
{
    return patterns && strings_match(patterns, kernel->name);
}

bool selector_forces(const Selector *selector, LayerKind kind)
{
    vector_each (kernel, &selector->catalog->kernels)
        if ((*kernel)->kinds & BIT(kind) && is_listed(selector->forced, *kernel))
            return true;
    return false;
}

bool selector_denies(const Selector *selector, const Kernel *kernel)
{
    return is_listed(selector->denied, kernel);
}

bool selector_allows(const Selector *selector, const Kernel *kernel, const Layer *layer)
{
    return !selector_denies(selector, kernel) &&
           (is_listed(selector->forced, kernel) || !selector_forces(selector, layer->kind));
}

double choice_time_us(const Choice *choice)
{
    return choice->foreign_time ? 0 : choice->time_us;
}

void selection_free(Selection *selection)
{
    vector_each (verdict, &selection->verdicts)
        verdict_free(verdict);
    vector_free(&selection->verdicts);
    vector_each (entry, &selection->entries) {
        free(entry->units);
        free(entry->key);
        free(entry->kernel);
        free(entry->meaning);
        free(entry->stale);
        free(entry->layer);
        free(entry->problem);
    }
    vector_free(&selection->entries);
    strings_free(&selection->notes);
    free(selection->why);
    selection->why = NULL;
}
