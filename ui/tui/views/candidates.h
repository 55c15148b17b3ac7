// One layer's candidate kernels, and why the selected one is or isn't usable.
#pragma once

#include "context/bench/times.h"
#include "select/what_if.h"
#include "tune/progress.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/view.h"

// What `bench --kernel` would run for a candidate, and how long that takes if it is known.
typedef struct {
    Choice choice; // without a kernel for a rejected one
    double time_us;
} CandidateRow;

// A view that shows candidates starts with this.
typedef struct {
    View view;
    List *list; // the view's list of candidate_list's type
    const Device *device;
    char *layer_name; // or NULL
    Layer layer;
    Selection selection;
    VECTOR(CandidateRow) rows; // for each verdict
    size_t what_if_row;        // the candidate that the next two are for, or NO_ROW
    bool has_what_if;
    WhatIf what_if;
} CandidatesView;

extern const ListType candidate_list;

// Runs the selector on the layer. While its name is the same, the selected kernel stays selected.
void candidates_show(CandidatesView *view, const Selector *selector, const char *name,
                     const Layer *layer);
void candidates_clear(CandidatesView *view);
void candidates_select(CandidatesView *view, const char *kernel);
// NULL when there is none.
const Verdict *candidates_selected(const CandidatesView *view);
// The same for its row.
const CandidateRow *candidates_selected_row(const CandidatesView *view);
// For the selected candidate; NULL when it is usable, or nothing would make it so.
const WhatIf *candidates_what_if(CandidatesView *view);
void candidates_draw(CandidatesView *view, Rect pane);

// reasons.c

void reasons_draw(CandidatesView *view, Rect pane);
// The same in full, in the pager.
void reasons_open(View *base);
// Asks before it applies a what-if that changes what the layer computes.
void reasons_confirm_what_if(View *base);

// times.c: how long a choice takes on the current device; 0 when that isn't known. No time is ever
// taken from another kernel, configuration, variant or device.

// What `bench` last measured, else what the cache says, else what `run` measured for the model's
// layer of that name.
double times_of_choice(const Context *context, const char *name, const Choice *choice);
// The best configuration of the choice's kernel and variant in the latest tuning, or NULL.
const TopTrial *times_leader(const Explorer *explorer, const Choice *choice);
