#include "select/what_if_better.h"

#include "select/what_if.h"

static int priority_of(const Choice *choice, const Device *device)
{
    return choice->kernel ? verdict_priority(choice->kernel, &choice->layer, device, NULL) : 0;
}

static bool is_better(const Choice *choice, const Choice *other, const Device *device)
{
    if (!choice->kernel || !other->kernel)
        return choice->kernel != NULL;
    if (choice_time_us(choice) > 0 && choice_time_us(other) > 0)
        return choice_time_us(choice) < choice_time_us(other);
    return priority_of(choice, device) < priority_of(other, device);
}

bool better_kernel_find(const Selector *selector, const Layer *layer, BetterKernel *better)
{
    const Device *device = selector->device;
    Choice now = selector_choose(selector, layer), best = now;
    const Layer *start = selector->planned ? &selector->planned->variant : layer;
    Selector alone = *selector;
    alone.planned = NULL;
    vector_each (kernel, &selector->catalog->kernels) {
        WhatIf what_if;
        if (*kernel == now.kernel || !selector_allows(selector, *kernel, layer) ||
            !what_if_find_harmless(*kernel, start, device, &what_if))
            continue;
        // It counts only if the kernel would then be chosen.
        Choice then = selector_choose(&alone, &what_if.layer);
        if (*what_if.layer_changes && then.kernel == *kernel && is_better(&then, &now, device) &&
            is_better(&then, &best, device))
            best = then;
        what_if_free(&what_if);
    }
    *better = (BetterKernel){now, best, priority_of(&now, device), priority_of(&best, device)};
    return best.kernel != now.kernel;
}
