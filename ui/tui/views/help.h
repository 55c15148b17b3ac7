// The `?` page, made from the tables of actions.
#pragma once

#include "ui/tui/views/view.h"

void help_open(View *view);
