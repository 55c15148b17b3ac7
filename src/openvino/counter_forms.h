// The readers of each form that counters come in, and what they share.
#pragma once

#include "base/map.h"
#include "openvino/counters.h"

// As the file has it. Any string but the name may be NULL.
typedef struct {
    const char *name, *status, *type, *exec_type, *output, *nodes;
    double time_us;
} CounterRow;

// Joins the rows of several requests. A zeroed one with `counters` set is ready.
typedef struct {
    OvCounters *counters;
    Map positions; // by unique name
    Map repeats;   // how often this request has had each name
    bool request_has_rows, request_ran;
    int requests_run;
} CounterBuilder;

bool counters_add(CounterBuilder *builder, const CounterRow *row, Error *error);
void counters_end_request(CounterBuilder *builder);
// A number in milliseconds if `label` says so before any colon, else in microseconds; or Python's
// H:MM:SS.
bool counters_parse_time(const char *label, const char *value, double *time_us, Error *error);

bool counters_read_text(const char *text, CounterBuilder *builder, Error *error);
// `header` points at "layerName".
bool counters_read_csv(const char *text, const char *header, CounterBuilder *builder, Error *error);
bool counters_read_json(const char *text, CounterBuilder *builder, Error *error);
bool counters_read_graph(const char *text, CounterBuilder *builder, Error *error);
