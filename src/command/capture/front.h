// What a front end gives the commands that run a program. Without it, they are refused.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct ProgramFront {
    sigset_t ignored_signals;          // when tunescope was started
    void (*lend_terminal)(bool lends); // NULL unless the screen is the front's
    int ending_signal;                 // of the latest program, or 0
} ProgramFront;
