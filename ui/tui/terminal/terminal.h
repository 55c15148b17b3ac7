// Takes over the terminal and gives it back: on quitting, Ctrl-Z, a crash, or for another program.
#pragma once

#include "base/error.h"

bool terminal_open(Error *error);
void terminal_close(void);
// After SIGWINCH, which also follows a suspension: takes the new size and paints everything again.
void terminal_repaint(void);
// Stops the program as Ctrl-Z does, and returns when it is continued.
void terminal_suspend(void);
// Lends the terminal to a program, or takes it back once the user has seen what that printed.
void terminal_lend(bool lends);
// Lends the terminal to the user's editor, and waits for it. `meanwhile` is called again and again
// until it returns false or the editor ends; it must not draw.
bool terminal_edit(const char *path, bool (*meanwhile)(void *context), void *context, Error *error);
