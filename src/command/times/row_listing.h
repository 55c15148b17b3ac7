// The open rows of any kind with their times, in a form that a job's thread may finish and use.
#pragma once

#include "command/rows.h"
#include "context/times/row_table.h"
#include "model/plan/choices.h"
#include "select/snapshot.h"

typedef struct {
    RowTable table;
    TimeSources sources;
    const Device *device; // may be NULL

    // Of tunescope's own layers, whose kernels are chosen on the job's thread.
    LayerList layers;
    Snapshot *snapshot;    // NULL without a device
    ModelChoices *choices; // may be NULL
    MeasuredTimes run;
} RowListing;

// Reads --sort and --group, if the command has them. It may set outcome->job instead, to one that
// precedes the command. Free the listing in any case.
bool row_listing_begin(Workspace *workspace, const Invocation *invocation, RowListing *listing,
                       Outcome *outcome, Error *error);
// Adds the next of the layers to the table, and returns its choice.
Choice row_listing_add_layer(RowListing *listing, Task *task);
// Adds the rest, and gives the table its times and its order.
void row_listing_finish(RowListing *listing, Task *task);
void row_listing_free(RowListing *listing);

// Adds a row to the table for each of `layers` in the data of another kind's handler.
void row_listing_add_listed(Workspace *workspace, const cJSON *data, RowTable *table);
// The `layers` command for those kinds.
CommandHandler row_listing_run;
// Once the listing is finished: describe_table, and the notes of `layers`.
void row_listing_describe(const RowListing *listing, bool is_arranged, Outcome *outcome);
// Whether --sort or --group is given.
bool row_listing_is_arranged(const Invocation *invocation);
// A job that measures the current device's roofline before the command; NULL if it has one that
// lacks nothing, or can't have one now.
Job *roofline_job(Workspace *workspace);
