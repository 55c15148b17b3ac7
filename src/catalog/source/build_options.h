#pragma once

#include "base/vector.h"

// The words of clBuildProgram's options, without their quotes.
Strings build_options_split(const char *options);
