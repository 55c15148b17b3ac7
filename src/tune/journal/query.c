#include "tune/journal/query.h"

#include "tune/run/figures.h"

#include <math.h>

static const char *const orders[] = {"time", "oldest", "newest"};
const Names trial_order_names = NAMES("order", orders);

typedef struct {
    TrialQuery *query;
    JournalVisitor *visit;
    void *context;
} QueryFilter;

static void visit_if_matching(const cJSON *line, void *context)
{
    QueryFilter *filter = context;
    TrialQuery *query = filter->query;
    if ((query->layers.count && !map_get(&query->layers, json_string(line, "layer"), NULL)) ||
        (query->kernels.count && !strings_match(&query->kernels, json_string(line, "kernel"))) ||
        (query->statuses && !(query->statuses & BIT(journal_line_status(line)))))
        return;
    query->matched++;
    filter->visit(line, filter->context);
}

bool query_visit(TrialQuery *query, const Task *task, JournalVisitor *visit, void *context,
                 Error *error)
{
    query->matched = 0;
    strings_free(&query->notes);
    return journal_read(query->journal_path, task, visit_if_matching,
                        &(QueryFilter){query, visit, context}, &query->notes, error);
}

typedef struct {
    cJSON *line;
    double rank; // the lowest is listed first
    int64_t position;
} RankedTrial;

typedef struct {
    const TrialQuery *query;
    TrialOrder order;
    size_t limit;
    VECTOR(RankedTrial) trials;
    int64_t counts[TRIAL_STATUS_COUNT];
} TrialRanking;

static int by_rank(const void *a, const void *b)
{
    const RankedTrial *first = a, *second = b;
    if (first->rank != second->rank)
        return first->rank < second->rank ? -1 : 1;
    return (first->position > second->position) - (first->position < second->position);
}

static double rank_of(const cJSON *line, int64_t position, TrialOrder order)
{
    if (order == ORDER_TIME)
        return journal_line_status(line) == TRIAL_OK ? journal_line_time_us(line) : INFINITY;
    return order == ORDER_OLDEST ? (double)position : -(double)position;
}

static void keep_first(TrialRanking *listing)
{
    vector_sort(&listing->trials, by_rank);
    while (listing->limit && listing->trials.count > listing->limit)
        cJSON_Delete(listing->trials.items[--listing->trials.count].line);
}

static void consider(const cJSON *line, void *context)
{
    TrialRanking *listing = context;
    int64_t position = listing->query->matched;
    listing->counts[journal_line_status(line)]++;
    vector_push(&listing->trials, (RankedTrial){cJSON_Duplicate(line, true),
                                                rank_of(line, position, listing->order), position});
    if (listing->limit && listing->trials.count / 2 > listing->limit)
        keep_first(listing);
}

bool query_list(TrialQuery *query, TrialOrder order, size_t limit, const Task *task, cJSON *report,
                Error *error)
{
    TrialRanking listing = {query, order, limit};
    bool ok = query_visit(query, task, consider, &listing, error);
    keep_first(&listing);
    figures_add_counts(report, "counts", listing.counts);
    cJSON *trials = cJSON_AddArrayToObject(report, "trials");
    vector_each (trial, &listing.trials)
        cJSON_AddItemToArray(trials, trial->line);
    vector_free(&listing.trials);
    return ok;
}

void query_free(TrialQuery *query)
{
    free(query->journal_path);
    map_free(&query->layers);
    strings_free(&query->kernels);
    strings_free(&query->notes);
}
