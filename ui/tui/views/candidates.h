// One layer's candidate kernels, and why the selected one is or isn't usable.
#pragma once

#include "select/what_if.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/view.h"

// What `bench --kernel` would run for a candidate, and what is known of its times.
typedef struct {
    Choice choice; // without a kernel for a rejected one
    TimedRow timed;
    RowTime best; // of the kernel, on any variant; for the chosen one, of what it runs
    int64_t best_index;
    bool best_is_own;   // it is the time of `choice`
    TrialStatus status; // unless something has passed, how its latest measurement ended
    char *failure;      // why, or NULL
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
    TimedRow timed;            // of the choice
    Evidence evidence;         // its pointers only say whether there was something
    char *evidence_text;
    double scale_us; // of the bars; 0 when no candidate has a time
    int bar_width;
    unsigned long times_changes; // of the context's times, when they were last taken
    size_t what_if_row;          // the candidate that the next two are for, or NO_ROW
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

// candidate_times.c

// Looks up the candidates' times, and sorts them by those.
void candidates_take_times(CandidatesView *view);
// For the selected usable candidate: how it compares, if anything is measured.
void candidates_draw_evidence(const CandidatesView *view, Rect *area);
