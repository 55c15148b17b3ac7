#include "tune/journal/query.h"

#include "tune/run/figures.h"

#include <math.h>

static const char *const orders[] = {"time", "oldest", "newest"};
const Names trial_order_names = NAMES("order", orders);

typedef struct {
    Query *query;
    JournalVisitor *visit;
    void *context;
} Sieve;

static void sift(const cJSON *line, void *context)
{
    Sieve *sieve = context;
    Query *query = sieve->query;
    if ((query->layers.count && !map_get(&query->layers, json_string(line, "layer"), NULL)) ||
        (query->kernels.count && !strings_match(&query->kernels, json_string(line, "kernel"))) ||
        (query->statuses && !(query->statuses & BIT(journal_line_status(line)))))
        return;
    query->matched++;
    sieve->visit(line, sieve->context);
}

bool query_visit(Query *query, const Task *task, JournalVisitor *visit, void *context, Error *error)
{
    query->matched = 0;
    strings_free(&query->notes);
    return journal_read(query->journal_path, task, sift, &(Sieve){query, visit, context},
                        &query->notes, error);
}

typedef struct {
    cJSON *line;
    double rank; // the lowest is listed first
    int64_t position;
} Ranked;

typedef struct {
    const Query *query;
    TrialOrder order;
    size_t limit;
    VECTOR(Ranked) trials;
    int64_t counts[TRIAL_STATUS_COUNT];
} Listing;

static int by_rank(const void *a, const void *b)
{
    const Ranked *first = a, *second = b;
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

static void keep_first(Listing *listing)
{
    vector_sort(&listing->trials, by_rank);
    while (listing->limit && listing->trials.count > listing->limit)
        cJSON_Delete(listing->trials.items[--listing->trials.count].line);
}

static void consider(const cJSON *line, void *context)
{
    Listing *listing = context;
    int64_t position = listing->query->matched;
    listing->counts[journal_line_status(line)]++;
    vector_push(&listing->trials, (Ranked){cJSON_Duplicate(line, true),
                                           rank_of(line, position, listing->order), position});
    if (listing->limit && listing->trials.count / 2 > listing->limit)
        keep_first(listing);
}

bool query_list(Query *query, TrialOrder order, size_t limit, const Task *task, cJSON *report,
                Error *error)
{
    Listing listing = {query, order, limit};
    bool ok = query_visit(query, task, consider, &listing, error);
    keep_first(&listing);
    figures_add_counts(report, "counts", listing.counts);
    cJSON *trials = cJSON_AddArrayToObject(report, "trials");
    vector_each (trial, &listing.trials)
        cJSON_AddItemToArray(trials, trial->line);
    vector_free(&listing.trials);
    return ok;
}

void query_free(Query *query)
{
    free(query->journal_path);
    map_free(&query->layers);
    strings_free(&query->kernels);
    strings_free(&query->notes);
}
