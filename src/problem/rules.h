// Which of a problem's configurations may run at a size on a device, and why the others may not.
// Any thread may call it.
#pragma once

#include "base/task.h"
#include "problem/problem.h"
#include "select/reason.h"

// Whether it meets the constraints and the device's limits. With NULL `reasons` it stops at the
// first failure.
bool problem_config_fits(const ProblemSize *size, const Device *device, const Config *config,
                         Reasons *reasons);
// A bit for each tunable that this depends on, other than through a constraint.
uint32_t problem_launch_tunables(const ProblemSize *size);
// What the tunables' defaults ask for, or else the nearest configuration that fits. The error says
// why none does.
bool problem_default_config(const ProblemSize *size, const Device *device, Config *config,
                            Error *error);

// Those that neither the source nor a launch uses, most likely through a misspelling.
Strings problem_unused_tunables(const Problem *problem);

// count.c

// A constraint or a limit, with the configurations that it was the first to rule out.
typedef struct {
    Reason example; // with the values of one of them
    double count;
} RuledOut;

typedef VECTOR(uint16_t) TunableChoices;

typedef struct {
    double total, valid;
    bool exact;                 // otherwise the counts come from a sample
    VECTOR(RuledOut) ruled_out; // the largest first
    VECTOR(Config) configs;     // valid ones, evenly drawn
    bool complete;              // that is all of them
} ConfigCount;

enum { CONFIG_COUNT_THOROUGH = 200000 };

// Applies each rule as soon as its tunables have values, so it finds the few valid configurations
// of a vast space. It keeps at most `most` at each step. `allowed` is NULL, or has the choices to
// take for each tunable. A cancelled task cuts it short.
ConfigCount problem_count_configs(const ProblemSize *size, const Device *device,
                                  const TunableChoices *allowed, size_t most, const Task *task);
void config_count_free(ConfigCount *count);
