#include "select/passed_over.h"

#include "layer/spec.h"
#include "select/findings.h"

enum { MOST_SENTENCES = 8 };

char *passed_over_reason(const Selector *selector, const Choice *choice)
{
    KernelUse use = {selector->device, choice->kernel, &choice->layer, &choice->config};
    return selector->ignores_findings ? NULL : findings_why_unfit(&use);
}

bool choice_is_fit(const Selector *selector, const Choice *choice)
{
    SCOPED char *why = passed_over_reason(selector, choice);
    return why == NULL;
}

char *passed_over_name(const Choice *choice)
{
    SCOPED char *config = config_format(choice->kernel, &choice->config);
    SCOPED char *spec = spec_format(&choice->layer);
    return xasprintf("%s%s%s for %s", choice->kernel->name, *config ? " with " : "", config, spec);
}

char *passed_over_sentence(const Choice *choice, const char *why)
{
    SCOPED char *name = passed_over_name(choice);
    return xasprintf("Passed over %s: %s.", name, why);
}

void passed_over_add(Strings *notes, char *sentence)
{
    if (notes->count <= MOST_SENTENCES && !strings_contain(notes, sentence))
        strings_add(notes, notes->count < MOST_SENTENCES
                               ? sentence
                               : "More was passed over; `explain` says what for each layer.");
    free(sentence);
}
