// What the commands do with rows that aren't tunescope's own layers (context/rows.h). Each kind of
// row has a table of handlers, which run in place of the commands' own. A command that is about
// layers and isn't in the table is refused.
#pragma once

#include "command/command.h"
#include "context/times/timed_row.h"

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
    // May be NULL, and then only the names, kernels and times of `layers` are known. The row at
    // that position of `layers`, for its times, headroom and past tuning.
    TimedRow (*timed_row)(Context *context, size_t position);
} RowOperations;

// NULL for tunescope's own layers.
const RowOperations *rows_operations(const Workspace *workspace);
// NULL when the open rows have no handler for it.
const RowCommand *rows_command(const Workspace *workspace, const char *command);
// For the dispatcher: prepares the rows, runs their handler or the command's own, or refuses.
CommandHandler rows_run;
// Prepares another kind's rows and runs its `layers` handler, whatever the command: every row in
// order, without what `layers` adds about times.
CommandHandler rows_list;
// Rows without `timed_row` may have been timed on any device, so only the baseline applies to them.
TimeSources rows_time_sources(const Workspace *workspace);
// For a row's handler whose arguments turn out not to be about a row.
CommandHandler rows_run_ordinary;
