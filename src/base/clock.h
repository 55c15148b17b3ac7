// Time for deadlines, budgets and measurements.
#pragma once

// Seconds on a clock that never steps back. While it is watched, it leaves out the time in which
// the program is stopped, as by Ctrl-Z, but for the first half second of each stop.
double clock_now(void);
// How much it has left out so far.
double clock_stopped_seconds(void);

// Every task watches the clock while it works. The calls nest, across threads too.
void clock_watch_begin(void);
void clock_watch_end(void);
