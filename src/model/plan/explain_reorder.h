// Why a reorder was inserted.
#pragma once

#include "model/plan/candidates.h"

// A flow, and the form that something needs it in.
typedef struct {
    int flow, form;
    const Step *reader; // NULL for an output of the graph
    int input;          // of the reader
    const StepCandidate *candidate;
} NeededForm;

// `writer` made the flow in the form `stored`; it is NULL for an input. The caller frees the text.
char *explain_reorder(const Alternatives *all, const NeededForm *need, const Step *writer,
                      int stored);
