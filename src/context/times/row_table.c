#include "context/times/row_table.h"

#include <math.h>
#include <string.h>

static const char *const sorts[] = {"row", "time", "headroom", "kernel", "name", "change", "share"};
const Names row_sort_names = NAMES("order", sorts);

static const char *const groupings[] = {"none", "equal", "kernel", "kind"};
const Names row_grouping_names = NAMES("grouping", groupings);

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

// Equal layers share their measurement, so spreads add up rather than cancel.
static void add_time(RowTime *sum, double launches, double time_us, double spread_us)
{
    sum->time_us += launches * time_us;
    sum->spread_us += launches * spread_us;
}

static void add_row(RowGroup *group, const RowTable *table, size_t position)
{
    const TimedRow *row = &table->rows.items[position];
    const RowTime *time = &row->time;
    if (!group->count++ || time->time_us > table->rows.items[group->row].time.time_us) {
        group->row = position;
        group->time.by = time->by;
        group->time.at = time->at;
        group->headroom.bound = row->headroom.bound;
    }
    group->baseline_us += row->baseline.time_us;
    if (time->time_us <= 0)
        return;
    group->timed++;
    double launches = fmax(row->launches, 1);
    group->total_us += launches * time->time_us;
    add_time(&group->time, 1, time->time_us, time->spread_us);
    group->flops += row->work.flops;
    group->bytes += row->work.bytes;
    if (row->headroom.least_us > 0) {
        group->rated_us += time->time_us;
        group->headroom.least_us += row->headroom.least_us;
        group->headroom.gain_us += launches * row->headroom.gain_us;
        group->headroom.share = group->headroom.least_us / group->rated_us;
    }
    if (row->baseline.time_us > 0) {
        group->compared++;
        group->compared_us += row->baseline.time_us;
        add_time(&group->compared_now, launches, time->time_us, time->spread_us);
        add_time(&group->compared_before, launches, row->baseline.time_us, row->baseline.spread_us);
    }
}

// NULL for a row that stays alone.
static char *group_key(const TimedRow *row, RowGrouping grouping)
{
    if (grouping == GROUP_EQUAL)
        return row->spec ? xasprintf("%s\n%s", row->spec, or_empty(row->kernel)) : NULL;
    return xstrdup(grouping == GROUP_BY_KERNEL ? row->kernel
                   : grouping == GROUP_BY_KIND ? row->kind
                                               : NULL);
}

static double weight_of(const RowGroup *group, RowSort sort)
{
    if (sort == ROW_SORT_HEADROOM)
        return group->rated_us > 0 ? group->headroom.gain_us : -1;
    if (sort == ROW_SORT_CHANGE)
        return group->compared ? fabs(group->compared_now.time_us - group->compared_before.time_us)
                               : -1;
    return group->total_us;
}

static int compare_groups(const void *a, const void *b, void *context)
{
    const RowTable *table = context;
    size_t positions[] = {*(const size_t *)a, *(const size_t *)b};
    const RowGroup *first = &table->groups.items[positions[0]];
    const RowGroup *second = &table->groups.items[positions[1]];
    const TimedRow *rows[] = {&table->rows.items[first->row], &table->rows.items[second->row]};
    int order = 0;
    if (table->sort == ROW_SORT_NAME)
        order = strverscmp(or_empty(rows[0]->name), or_empty(rows[1]->name));
    else if (table->sort == ROW_SORT_KERNEL)
        order = strcmp(or_empty(rows[0]->kernel), or_empty(rows[1]->kernel));
    if (order != 0)
        return order;
    double difference = weight_of(second, table->sort) - weight_of(first, table->sort);
    if (difference == 0)
        difference = second->total_us - first->total_us;
    if (difference == 0)
        difference = (double)positions[0] - (double)positions[1];
    return (difference > 0) - (difference < 0);
}

static void sort_groups(RowTable *table)
{
    size_t count = table->groups.count;
    SCOPED size_t *order = xcalloc(count, sizeof *order), *places = xcalloc(count, sizeof *places);
    SCOPED RowGroup *sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_groups, table);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = table->groups.items[order[i]];
        places[order[i]] = i;
    }
    memcpy(table->groups.items, sorted, count * sizeof *sorted);
    vector_each (group, &table->group_of)
        *group = places[*group];
}

void row_table_arrange(RowTable *table)
{
    SCOPED_WITH(map_free) Map positions = {0};
    table->groups.count = table->group_of.count = 0;
    table->total = (RowGroup){0};
    for (size_t i = 0; i < table->rows.count; i++) {
        SCOPED char *key = group_key(&table->rows.items[i], table->grouping);
        size_t position = table->groups.count;
        if (!key || map_add(&positions, key, &position))
            vector_push(&table->groups, (RowGroup){0});
        vector_push(&table->group_of, position);
        add_row(&table->groups.items[position], table, i);
        add_row(&table->total, table, i);
    }
    if (table->sort != ROW_SORT_ROW && table->groups.count)
        sort_groups(table);
}

void row_table_update(RowTable *table, const TimeSources *sources)
{
    vector_each (row, &table->rows)
        timed_row_update(row, sources);
    row_table_arrange(table);
}

void row_table_clear(RowTable *table)
{
    vector_each (row, &table->rows)
        timed_row_free(row);
    vector_free(&table->rows);
    vector_free(&table->groups);
    vector_free(&table->group_of);
    table->total = (RowGroup){0};
}

Margin row_group_change(const RowGroup *group)
{
    return statistics_margin(group->compared_now.time_us, group->compared_now.spread_us,
                             group->compared_before.time_us, group->compared_before.spread_us);
}
