// `cache choices`, for the handlers of other kinds of rows.
#pragma once

#include "command/command.h"
#include "context/edit/entry_choices.h"

// The KERNEL argument, or NULL.
const char *choices_kernel_argument(const Invocation *invocation);
// Whatever the result, `choices` must be freed.
bool choices_begin(Workspace *workspace, const Invocation *invocation, EntryChoices *choices,
                   Error *error);
