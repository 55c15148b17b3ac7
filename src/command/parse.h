// From words to a command with its arguments and options.
#pragma once

#include "command/command.h"

typedef struct {
    Invocation invocation; // its command is NULL when the words name none
    Invocation globals;    // the global options, and as arguments the words before the command
    Strings own_words;     // the command with its own arguments and options, for the history
    Manner manner;         // even when the words are wrong
} Parsed;

// Options may stand anywhere; a command's own hide the global ones of the same name. Whatever the
// result, `parsed` must be freed.
bool parse_words(const Strings *words, Parsed *parsed, Error *error);
void parsed_free(Parsed *parsed);

// Puts the global options in the order in which they take effect.
void parsed_sort_settings(Parsed *parsed);

// Whether the word is an option, as -1 is not.
bool parse_is_option(const char *word);
// What "--name", "--name=value" or "-n" means to the command, which may be NULL.
const Option *parse_find_option(const Command *command, const char *word);
// The command that the words name, or NULL. `first` and `last` are the positions of its words.
const Command *parse_find_command(const Strings *words, size_t *first, size_t *last);
