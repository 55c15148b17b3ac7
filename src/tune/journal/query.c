#include "tune/journal/query.h"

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
    if ((query->keys.count && !map_get(&query->keys, json_string(line, "layer"), NULL)) ||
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
    int64_t *counts;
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

static void keep_first(TrialRanking *ranking)
{
    vector_sort(&ranking->trials, by_rank);
    while (ranking->limit && ranking->trials.count > ranking->limit)
        cJSON_Delete(ranking->trials.items[--ranking->trials.count].line);
}

static void consider(const cJSON *line, void *context)
{
    TrialRanking *ranking = context;
    int64_t position = ranking->query->matched;
    ranking->counts[journal_line_status(line)]++;
    vector_push(&ranking->trials, (RankedTrial){cJSON_Duplicate(line, true),
                                                rank_of(line, position, ranking->order), position});
    if (ranking->limit && ranking->trials.count / 2 > ranking->limit)
        keep_first(ranking);
}

bool query_list(TrialQuery *query, TrialOrder order, size_t limit, const Task *task,
                TrialListing *listing, Error *error)
{
    TrialRanking ranking = {query, order, limit, .counts = listing->counts};
    bool ok = query_visit(query, task, consider, &ranking, error);
    keep_first(&ranking);
    vector_each (trial, &ranking.trials)
        vector_push(&listing->lines, trial->line);
    vector_free(&ranking.trials);
    return ok;
}

void trial_listing_free(TrialListing *listing)
{
    vector_each (line, &listing->lines)
        cJSON_Delete(*line);
    vector_free(&listing->lines);
}

void query_free(TrialQuery *query)
{
    free(query->journal_path);
    map_free(&query->keys);
    strings_free(&query->kernels);
    strings_free(&query->notes);
}
