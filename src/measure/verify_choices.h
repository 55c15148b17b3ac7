// Verifies users' kernels just before they are run or exported. No record is taken on trust: it may
// be stale, borrowed or edited, and a model's plan may have padded its layer.
#pragma once

#include "base/map.h"
#include "select/selector.h"
#include "worker/wait.h"

typedef struct {
    const Device *device;
    double timeout_seconds; // of one launch
    Task *task;
    Map tried;          // to whether it passed
    size_t rejected;    // by the latest call
    Strings rejections; // a sentence for each
} ChoiceVerifier;

// The built-in kernels are checked before a release instead.
bool choice_needs_verifying(const Choice *choice);
// Verifies those that it applies to and hasn't yet. One that fails becomes a finding, so that the
// selector then chooses another. That is no error, unless it is chosen again.
bool verify_choices(ChoiceVerifier *verifier, const Choice *choices, size_t count, Error *error);
// Also forgets the failures that may have been the machine's.
void choice_verifier_free(ChoiceVerifier *verifier);
