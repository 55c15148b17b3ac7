// The one table of commands, made of a group from each file that defines some.
#pragma once

#include "command/command.h"

typedef struct {
    const char *title;
    const Command *commands; // ended by one without a name
} CommandGroup;

// Ended by one without a title.
extern const CommandGroup command_groups[];
// The options that every command takes. Most are short for a command that runs first.
extern const Option global_options[];

// By its whole name; NULL when there is none.
const Command *table_find(const char *name);
// Whether `word` is the first of some command's two.
bool table_has_family(const char *word);
// Adds every command's name.
void table_names(Strings *names);
// Says that there is no such command, with the nearest name. Returns false.
bool table_unknown(const char *name, Error *error);

// complete.c: completion from the command table, for both readline prompts.

// Adds the words that start with `prefix` and could follow the text `before` it. Returns true when
// a path belongs there, which readline completes by itself.
bool complete_word(Workspace *workspace, const char *before, const char *prefix, Strings *matches);
