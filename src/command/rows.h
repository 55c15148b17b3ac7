// What the commands do with rows that aren't tunescope's own layers (context/rows.h). Each kind of
// row has a table of handlers, which run in place of the commands' own. A command that is about
// layers and isn't in the table is refused.
#pragma once

#include "command/command.h"

typedef bool CommandHandler(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                            Error *error);

typedef struct {
    const char *command;
    CommandHandler *run;
    bool unprepared; // it runs without `prepare`
} RowCommand;

typedef struct {
    const char *name;   // a result's `row_kind`, by which ui/text finds the renderer "NAME COMMAND"
    const char *noun;   // for errors: "OpenVINO's layers"
    const char *advice; // how to get back to layers that every command takes
    const RowCommand *commands; // ended by one without a name
    // May be NULL. Sets outcome->job if the rows are out of date, to a job whose type has
    // `precedes_command`.
    CommandHandler *prepare;
} RowOperations;

// NULL for tunescope's own layers.
const RowOperations *rows_operations(const Workspace *workspace);
// NULL when the open rows have no handler for it.
const RowCommand *rows_command(const Workspace *workspace, const char *command);
// For the dispatcher: prepares the rows, runs their handler or the command's own, or refuses.
CommandHandler rows_run;
// For a row's handler whose arguments turn out not to be about a row.
CommandHandler rows_run_ordinary;
