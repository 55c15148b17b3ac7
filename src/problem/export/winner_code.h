// The C code that works out one winner's launches for any size.
#pragma once

#include "problem/export/export.h"

// The statements of a function that has `launch`, `ok`, and a parameter NAME_ for each variable.
// `name` starts the names of the problem's types.
bool winner_code_append(const ExportedWinner *winner, const char *name, Text *text, Error *error);
// Of that parameter: a real if any size has one.
OperandType winner_code_variable_type(const Problem *problem, size_t variable);
