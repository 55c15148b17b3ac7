// What selection would have chosen but for a finding or a missing kernel, in words for the user.
#pragma once

#include "select/choice.h"

// Why the choice must not be used, or NULL. The caller frees it.
char *passed_over_reason(const Selector *selector, const Choice *choice);
// Whether it may be used.
bool choice_is_fit(const Selector *selector, const Choice *choice);
// "KERNEL with CONFIG for LAYER", and "Passed over NAME: WHY." The caller frees them.
char *passed_over_name(const Choice *choice);
char *passed_over_sentence(const Choice *choice, const char *why);
// Takes over the sentence. It leaves out a repeat, and all after the first few.
void passed_over_add(Strings *notes, char *sentence);
