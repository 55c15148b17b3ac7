#include "model/plan/passes.h"

// The reader's cheapest way to do without the reorder, or NULL.
static const StepCandidate *best_without(const Alternatives *all, const NeededForm *need,
                                         int stored)
{
    const StepCandidate *best = NULL;
    vector_each (other, &all->candidates[need->reader - all->network->steps.items])
        if (other->inputs[need->input] == stored && (!best || other->cost_us < best->cost_us))
            best = other;
    return best;
}

static void explain_reader(const Alternatives *all, const NeededForm *need, int stored, Text *text)
{
    const StepCandidate *chosen = need->candidate, *direct = best_without(all, need, stored);
    const Tensor *wanted = &all->forms[need->flow].items[need->form];
    SCOPED char *form = form_describe(wanted);
    text_printf(text, "'%s' reads %s", need->reader->name, form);
    if (!direct) {
        text_printf(text, ": no %s variant of it reads the tensor as it is",
                    chosen->timed ? "tuned" : "usable");
        return;
    }
    double reorder_us = estimate_reorder_us(wanted, all->device);
    if (chosen->choice.foreign_time || direct->choice.foreign_time) {
        text_append(text, ", going by times measured elsewhere");
        return;
    }
    double with_us = candidate_expected_us(chosen, all->device);
    double without_us = candidate_expected_us(direct, all->device);
    // An estimate knows only the layer's size, so it says nothing about kernels.
    if (chosen->timed && direct->timed)
        text_printf(text, ": it takes %.1f us then, against %.1f us on the tensor as it is",
                    with_us, without_us);
    else if (chosen->timed)
        text_printf(text, ": it takes %.1f us then, and isn't tuned for the tensor as it is",
                    with_us);
    else if (chosen->choice.kernel != direct->choice.kernel)
        text_printf(text, ", to run %s in place of %s", chosen->choice.kernel->name,
                    direct->choice.kernel->name);
    else
        text_append(text, ", to match the layers around it");
    text_printf(text, "; the reorder takes about %.1f us", reorder_us);
    if (chosen->timed && direct->timed && direct->cost_us < chosen->cost_us + reorder_us)
        text_append(text, ", which the layers around it make up for");
}

char *explain_reorder(const Alternatives *all, const NeededForm *need, const Step *writer,
                      int stored)
{
    const Forms *forms = &all->forms[need->flow];
    const char *dense = layout_names.names[forms->items[FORM_DENSE].layout];
    SCOPED char *form = form_describe(&forms->items[stored]);
    Text text = {0};
    if (writer)
        text_printf(&text, "'%s' writes %s, but ", writer->name, form);
    else
        text_printf(&text, "the input arrives in %s, but ", form);
    if (!need->reader)
        text_printf(&text, "an output of the model is plain %s", dense);
    else if (need->reader->view)
        text_printf(&text, "the change of shape after it needs plain %s", dense);
    else
        explain_reader(all, need, stored, &text);
    return text_take(&text);
}
