// A selection as the data of commands.
#pragma once

#include "select/selector.h"

// Adds kernel, source, index, config, variant, time_us and stale; with no kernel, the first two as
// null.
void describe_choice(const Choice *choice, cJSON *object);
// kernel, key_ok, usable, priority, variant and reasons.
cJSON *describe_verdict(const Verdict *verdict);
cJSON *describe_entry(const EntryReport *entry);
