// The line at the bottom where commands and filters are typed: readline, drawn by us. There is one,
// since readline keeps its state in globals.
#pragma once

#include "command/workspace.h"
#include "ui/tui/terminal/geometry.h"
#include "ui/tui/terminal/input.h"

enum { LONGEST_PASTE_KIB = 16 };

typedef enum { PROMPT_CLOSED, PROMPT_COMMAND, PROMPT_FILTER } PromptKind;

void prompt_start(Workspace *workspace);
// With `text` already typed.
void prompt_open(PromptKind kind, const char *text);
void prompt_close(void);
PromptKind prompt_kind(void);
// What is typed so far.
const char *prompt_text(void);
// Whether the end of a paste was dropped. Enter then does nothing until another key is pressed,
// since what is left may be a valid command that means something else.
bool prompt_paste_was_cut(void);
// Returns the line, which the caller frees, when the key finishes it; otherwise NULL. The prompt is
// closed by that and by a key that cancels it.
char *prompt_press(const Key *key);
// Draws upwards from the bottom of `area`: the line, then any completions. Gives the cursor's
// place.
void prompt_draw(Rect area, int *x, int *y);
