// What can be done with the selected candidate beyond running one command.
#pragma once

#include "ui/tui/views/view.h"

// These take a CandidatesView with a selected candidate.
void kernel_browse_configs(View *base);
void kernel_read_source(View *view);
void kernel_edit_source(View *view);
