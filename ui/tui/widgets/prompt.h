// The line at the bottom where commands and filters are typed: readline, drawn by us. There is one,
// since readline keeps its state in globals.
#pragma once

#include "command/workspace.h"
#include "ui/tui/terminal/geometry.h"
#include "ui/tui/terminal/input.h"

typedef enum { PROMPT_CLOSED, PROMPT_COMMAND, PROMPT_FILTER } PromptKind;

void prompt_start(Workspace *workspace);
// With `text` already typed.
void prompt_open(PromptKind kind, const char *text);
void prompt_close(void);
PromptKind prompt_kind(void);
// What is typed so far.
const char *prompt_text(void);
// Returns the line, which the caller frees, when the key finishes it; otherwise NULL. The prompt is
// closed by that and by a key that cancels it.
char *prompt_press(const Key *key);
// Draws upwards from the bottom of `area`: the line, then any completions. Gives the cursor's
// place.
void prompt_draw(Rect area, int *x, int *y);
