// The options and commands of `help` as the middle of tunescope(1).
#pragma once

#include "ui/text/data.h"

void manual_render(const cJSON *help, Text *text);
