// Signals as events for a poll loop.
#pragma once

#include <stdbool.h>

// Catches SIGINT, SIGTERM, SIGHUP and SIGWINCH. Returns a descriptor that is readable while one
// waits. A write to a closed pipe, or past the limit on a file's size, then fails instead of
// killing.
int signals_watch(void);
// Catches SIGTSTP and SIGQUIT too, or no longer, for a prompt that must first restore the terminal.
void signals_watch_keys(bool watches);
// Whether one that interrupts waits to be taken.
bool signals_interrupted(void);
// For while the main thread can't take signals, and nothing would be lost: when one that interrupts
// has waited for a second, the program ends with status 130. `last_output`, if not NULL, is first
// written to standard output.
typedef enum { EXIT_NEVER, EXIT_UNLESS_SIGINT, EXIT_ALWAYS } SignalExit;
void signals_allow_exit(SignalExit when, const char *last_output);
// The next signal that arrived, or 0.
int signals_take(void);
bool signals_is_ignored(int number);
// Lets a signal do what it would if it weren't caught. A handler may call it.
void signals_run_default(int number);
