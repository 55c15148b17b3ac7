// What selection would have chosen but for a finding or a missing kernel, in words for the user.
#pragma once

#include "select/selector.h"

// Why the choice must not be used, or NULL. The caller frees it.
char *passed_over_reason(const Selector *selector, const Choice *choice);
// Whether it may be used.
bool passed_over_spares(const Selector *selector, const Choice *choice);
// "KERNEL with CONFIG for LAYER", and "Passed over NAME: WHY." The caller frees them.
char *passed_over_name(const Choice *choice);
char *passed_over_sentence(const Choice *choice, const char *why);
// Takes over the sentence. It leaves out a repeat, and all after the first few.
void passed_over_add(Strings *notes, char *sentence);
// A sentence on the choice that a finding has displaced, if there is one.
void passed_over_note_finding(const Selector *selector, const Layer *layer, Strings *notes);
// The same, and a sentence for each kernel whose entry in the cache doesn't apply.
void passed_over_note_all(const Selector *selector, const Layer *layer, Strings *notes);
