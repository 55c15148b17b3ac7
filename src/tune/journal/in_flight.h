// A trial that freezes the machine never reaches the journal, so every resumed run would try it
// again. Each trial therefore has a mark on disk while it is under way: a file in
// JOURNAL.underway, named after the trial and the machine's boot.
#pragma once

#include "tune/journal/journal.h"

typedef struct {
    char *path; // NULL where none could be made; the trial may run all the same
    int lock;   // tells tuners on other machines that this one is alive
} HeldMark;

// Whether the trial was under way when another boot ended. It must then run alone, so that it is
// never blamed for another's fault.
bool in_flight_is_suspect(const char *journal_path, const JournalTrial *trial);
HeldMark in_flight_mark(const char *journal_path, const JournalTrial *trial);
// Removes and frees the mark.
void in_flight_unmark(HeldMark *mark);
// Before a run. A trial that was under way when two boots ended goes into the journal as crashed.
// One boot proves nothing, since the power may have failed, or another trial been at fault.
bool in_flight_review(const char *journal_path, Task *task, Error *error);
// Whether the journal line is of such a trial.
bool in_flight_froze(const cJSON *line);
// After a run: removes the folder, unless it still has marks.
void in_flight_tidy(const char *journal_path);
