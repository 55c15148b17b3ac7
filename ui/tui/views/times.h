// How long a choice takes on the current device; 0 when that isn't known. No time is ever taken
// from another kernel, configuration, variant or device.
#pragma once

#include "context/bench/times.h"
#include "tune/progress.h"
#include "ui/tui/explorer.h"

// What `bench` last measured, else what the cache says, else what `run` measured for the model's
// layer of that name.
double times_of_choice(const Context *context, const char *name, const Choice *choice);
// The best configuration of the choice's kernel and variant in the latest tuning, or NULL.
const TopTrial *times_leader(const Explorer *explorer, const Choice *choice);
