#include "command/times/describe.h"

#include "context/times/evidence.h"

#include <string.h>

void describe_date(cJSON *object, const char *name, time_t at)
{
    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&at, &(struct tm){0}));
    json_add_string(object, name, at > 0 ? date : NULL);
}

static cJSON *add_object_or_null(cJSON *object, const char *name, bool exists)
{
    cJSON_AddItemToObject(object, name, exists ? cJSON_CreateObject() : cJSON_CreateNull());
    return exists ? json_get(object, name) : NULL;
}

// Null unless it is above 0.
static void add_figure(cJSON *object, const char *name, double value)
{
    if (value > 0)
        json_add_real(object, name, value);
    else
        cJSON_AddNullToObject(object, name);
}

static void add_time(cJSON *object, const RowTime *time)
{
    add_figure(object, "time_us", time->time_us);
    json_add_real(object, "spread_us", time->spread_us);
    json_add_string(object, "by", time->time_us > 0 ? timed_by_names.names[time->by] : NULL);
    describe_date(object, "at", time->at);
}

static void add_timing(const RowTable *table, const RowGroup *group, cJSON *timing)
{
    double time_us = group->time.time_us;
    add_time(timing, &group->time);
    json_add_integer(timing, "timed", (int64_t)group->timed);
    json_add_real(timing, "total_us", group->total_us);
    json_add_real(timing, "share", group->total_us / table->total.total_us);
    add_figure(timing, "gflops", group->flops / time_us / 1e3);
    add_figure(timing, "gb_per_s", group->bytes / time_us / 1e3);
    if (group->rated_us <= 0)
        return;
    json_add_real(timing, "roofline_share", group->headroom.share);
    json_add_string(timing, "bound", bound_names.names[group->headroom.bound]);
    json_add_real(timing, "least_us", group->headroom.least_us);
    json_add_real(timing, "gain_us", group->headroom.gain_us);
}

static void add_baseline(const RowGroup *group, cJSON *baseline)
{
    json_add_real(baseline, "time_us", group->compared ? group->compared_us : group->baseline_us);
    json_add_integer(baseline, "compared", (int64_t)group->compared);
    if (!group->compared)
        return;
    Margin margin = row_group_change(group);
    json_add_real(baseline, "change", 1 / margin.factor - 1);
    json_add_real(baseline, "change_us",
                  group->compared_now.time_us - group->compared_before.time_us);
    cJSON_AddBoolToObject(baseline, "is_clear", margin.is_clear);
}

void describe_group(const RowTable *table, const RowGroup *group, cJSON *object)
{
    if (add_object_or_null(object, "timing", group->timed))
        add_timing(table, group, json_get(object, "timing"));
    if (table->grouping != GROUP_NONE || group == &table->total)
        json_add_integer(object, "count", (int64_t)group->count);
    if (group->baseline_us <= 0)
        return;
    cJSON *baseline = cJSON_AddObjectToObject(object, "baseline");
    add_baseline(group, baseline);
    if (group != &table->total)
        json_add_string(baseline, "kernel", table->rows.items[group->row].baseline.kernel);
}

// Where the row's kind has none to give.
static void supply_time(const RowTime *time, cJSON *row)
{
    if (time->time_us <= 0 || time->by > TIMED_BY_RACE || json_number(row, "time_us") > 0)
        return;
    cJSON_DeleteItemFromObject(row, "time_us");
    json_add_real(row, "time_us", time->time_us);
}

void describe_table(const RowTable *table, const TimeSources *sources, cJSON *data)
{
    cJSON *list = json_get(data, "layers");
    SCOPED VECTOR(cJSON *) rows = {0};
    while (list->child)
        vector_push(&rows, cJSON_DetachItemViaPointer(list, list->child));
    vector_each (group, &table->groups) {
        cJSON *row = rows.items[group->row];
        supply_time(&table->rows.items[group->row].time, row);
        describe_group(table, group, row);
        if (table->grouping != GROUP_NONE)
            cJSON_AddArrayToObject(row, "names");
        cJSON_AddItemToArray(list, row);
    }
    for (size_t i = 0; i < rows.count && table->grouping != GROUP_NONE; i++) {
        size_t first = table->groups.items[table->group_of.items[i]].row;
        cJSON_AddItemToArray(json_get(rows.items[first], "names"),
                             cJSON_CreateString(table->rows.items[i].name));
        if (i != first)
            cJSON_Delete(rows.items[i]);
    }
    json_add_string(data, "sort", row_sort_names.names[table->sort]);
    json_add_string(data, "group", row_grouping_names.names[table->grouping]);
    describe_group(table, &table->total, cJSON_AddObjectToObject(data, "total"));
    if (sources->roofline.gflops > 0)
        roofline_to_json(&sources->roofline, cJSON_AddObjectToObject(data, "roofline"));
    if (sources->baseline)
        json_add_real(data, "baseline_us", baseline_total_us(sources->baseline));
}

static void add_known(const KnownTime *known, const char *name, cJSON *parent)
{
    cJSON *object = add_object_or_null(parent, name, known);
    if (!object)
        return;
    json_add_string(object, "kernel", known->kernel);
    json_add_integer(object, "index", known->index);
    cJSON_AddItemToObject(object, "config", cJSON_Parse(known->config));
    json_add_string(object, "layer", known->key);
    json_add_string(object, "status", trial_status_names.names[known->status]);
    json_add_string(object, "reason", known->reason);
    add_time(object, &(RowTime){known->time_us, known->spread_us, known->by, known->at});
}

void describe_evidence(Context *context, TimedRow *row, cJSON *data)
{
    TimeSources sources = context_time_sources(context);
    timed_row_update(row, &sources);
    SCOPED_STRINGS Strings usable = {0};
    cJSON *candidate;
    cJSON_ArrayForEach (candidate, json_get(data, "candidates")) {
        const char *kernel = json_string(candidate, "kernel");
        bool is_usable = json_bool(candidate, "usable");
        if (is_usable)
            strings_add(&usable, kernel);
        add_known(is_usable ? timed_row_best(row, sources.known, kernel) : NULL, "best", candidate);
    }
    cJSON *object = add_object_or_null(data, "evidence", row->kernel);
    if (!object)
        return;
    Evidence evidence = evidence_find(row, sources.known, &usable);
    json_add_owned(object, "text", evidence_describe(&evidence, "x", time(NULL)));
    add_time(object, &evidence.own);
    add_known(evidence.rival, "rival", object);
    add_figure(object, "factor", evidence.margin.factor);
    add_figure(object, "noise", evidence.margin.noise);
    cJSON_AddBoolToObject(object, "is_clear", evidence.margin.is_clear);
    json_add_integer(object, "untimed", (int64_t)evidence.untimed);
}
