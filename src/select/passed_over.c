#include "select/passed_over.h"

#include "layer/spec.h"
#include "select/cached_choice.h"
#include "select/findings.h"

enum { MOST_SENTENCES = 8 };

char *passed_over_reason(const Selector *selector, const Choice *choice)
{
    KernelUse use = {selector->device, choice->kernel, &choice->layer, &choice->config};
    return selector->ignores_findings ? NULL : findings_why_unfit(&use);
}

bool passed_over_spares(const Selector *selector, const Choice *choice)
{
    char *why = passed_over_reason(selector, choice);
    bool spared = why == NULL;
    free(why);
    return spared;
}

char *passed_over_name(const Choice *choice)
{
    char *config = config_format(choice->kernel, &choice->config);
    char *spec = spec_format(&choice->layer);
    char *name =
        xasprintf("%s%s%s for %s", choice->kernel->name, *config ? " with " : "", config, spec);
    free(spec);
    free(config);
    return name;
}

char *passed_over_sentence(const Choice *choice, const char *why)
{
    char *name = passed_over_name(choice), *sentence = xasprintf("Passed over %s: %s.", name, why);
    free(name);
    return sentence;
}

void passed_over_add(Strings *notes, char *sentence)
{
    if (notes->count <= MOST_SENTENCES && !strings_contain(notes, sentence))
        strings_add(notes, notes->count < MOST_SENTENCES
                               ? sentence
                               : "More was passed over; `explain` says what for each layer.");
    free(sentence);
}

static Selector without_findings(const Selector *selector)
{
    Selector plain = *selector;
    plain.ignores_findings = true;
    plain.planned = NULL;
    return plain;
}

void passed_over_note_finding(const Selector *selector, const Layer *layer, Strings *notes)
{
    if (selector->ignores_findings || !findings_revision())
        return;
    Selector plain = without_findings(selector);
    Choice choice = selector_choose(&plain, layer);
    char *why = choice.kernel ? passed_over_reason(selector, &choice) : NULL;
    if (why)
        passed_over_add(notes, passed_over_sentence(&choice, why));
    free(why);
}

void passed_over_note_all(const Selector *selector, const Layer *layer, Strings *notes)
{
    passed_over_note_finding(selector, layer, notes);
    Selector plain = without_findings(selector);
    Variants variants;
    variants_of(layer, &variants);
    Selection selection = {0};
    cached_choose(&plain, SOURCE_CACHE, &variants, &selection);
    vector_each (entry, &selection.entries) {
        const Kernel *kernel = catalog_find(selector->catalog, entry->kernel);
        // What the user has ruled out is no news.
        if (!entry->problem || (kernel && !selector_allows(selector, kernel, layer)))
            continue;
        passed_over_add(
            notes,
            xasprintf("Passed over the cache's entry for %s: %s%s.", entry->kernel, entry->problem,
                      kernel ? "" : " (if it is yours, name its folder with --kernels)"));
    }
    selection_free(&selection);
}
