// What the files of the Tuning view share.
#pragma once

#include "tune/progress.h"
#include "ui/tui/views/view.h"

enum { ITEMS, LEADERS, FAILURES };

typedef struct {
    View view;
    size_t shown_item; // whose leaders and failures are listed
    bool wants_past;   // though this session has tuned
    bool past_is_current, past_is_asked;
    char *past_problem; // why there is none, or NULL
    unsigned long times_changes;
} TuningView;

// tuning_source.c: which tuning is shown, this session's or the journal's.

bool tuning_shows_past(const View *view);
// These two give NULL when there is none.
const TuneProgress *tuning_progress(const View *view);
const ItemProgress *tuning_selected_item(const View *view);
// Gives the lists their rows.
void tuning_set_rows(View *view);
// Runs `tune history` if what it last gave is out of date.
void tuning_ask_for_past(TuningView *tuning);
void tuning_take_past(TuningView *tuning, const Result *result);
void tuning_toggle_past(View *view);

// tuning_panes.c: the parts that aren't lists.

void tuning_draw_progress(const TuneProgress *progress, Rect line);
// In its place, for past tunings: their trials, and what they gained in all.
void tuning_draw_past(const TuneProgress *progress, Rect line);
// These two accept NULL.
void tuning_draw_importance(const ItemProgress *item, Rect pane);
// With the default against the best, and the margin against the noise. The caller frees it.
char *tuning_leaders_title(const ItemProgress *item);
