// The readline prompt without the full screen.
#pragma once

#include "ui/console.h"

Status shell_run(Console *console);
