// A part of a journal's trials, to list or export. Only those that are listed stay in memory.
#pragma once

#include "base/map.h"
#include "tune/journal/journal.h"

typedef enum { ORDER_TIME, ORDER_OLDEST, ORDER_NEWEST } TrialOrder;

typedef struct {
    char *journal_path;
    Map keys;          // of variants; empty for all
    Strings kernels;   // shell patterns; empty for all
    uint32_t statuses; // a bit for each TrialStatus; 0 for all

    // Of the latest reading.
    int64_t matched;
    Strings notes;
} TrialQuery;

typedef struct {
    int64_t counts[TRIAL_STATUS_COUNT]; // of all that match
    VECTOR(cJSON *) lines;              // as the journal has them
} TrialListing;

extern const Names trial_order_names;

// As journal_read, for the trials that match.
bool query_visit(TrialQuery *query, const Task *task, JournalVisitor *visit, void *context,
                 Error *error);
// The first `limit` of the trials; 0 for all. Free the listing after a failure too.
bool query_list(TrialQuery *query, TrialOrder order, size_t limit, const Task *task,
                TrialListing *listing, Error *error);
void trial_listing_free(TrialListing *listing);
void query_free(TrialQuery *query);

// export.c: a journal's trials in the formats that other tools read.
typedef enum { EXPORT_CSV, EXPORT_T4, EXPORT_RECORDING } ExportFormat;

extern const Names export_format_names;

// Appends the whole file to `text`. `query->matched` then says how many trials it has.
bool export_trials(TrialQuery *query, ExportFormat format, const Task *task, Text *text,
                   Error *error);
