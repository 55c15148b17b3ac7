#include "base/file.h"
#include "command/cache/open.h"
#include "command/tune/request.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "tune/export.h"
#include "tune/journal.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_LIMIT = 50 };

typedef enum { ORDER_TIME, ORDER_OLDEST, ORDER_NEWEST } Order;

static const char *const orders[] = {"time", "oldest", "Newest"};
static const Names order_names = NAMES("order", orders);

typedef struct {
    char *journal_path;
    Map layers; // the specs of the variants asked for; empty for all
    Strings kernels;
    uint32_t statuses; // a bit for each TrialStatus; 0 for all
    int order;
    int64_t limit;
    char *output_path; // NULL unless it exports
    int format;

    cJSON *lines;
    Strings notes;
} Query;

static void take_line(const cJSON *line, void *context)
{
    Query *query = context;
    if ((!query->layers.count || map_get(&query->layers, json_string(line, "layer"), NULL)) &&
        (!query->kernels.count || strings_match(&query->kernels, json_string(line, "kernel"))) &&
        (!query->statuses || query->statuses & BIT(journal_status(line))))
        journal_collect(line, query->lines);
}

static bool query_work(Task *task, void *state, Error *error)
{
    Query *query = state;
    if (!journal_read(query->journal_path, take_line, query, &query->notes, error) ||
        !task_continue(task, error))
        return false;
    if (!query->output_path)
        return true;
    Text text = {0};
    export_lines(query->lines, (ExportFormat)query->format, &text);
    bool ok = file_write_atomic(query->output_path, text.data, text.length, error);
    text_free(&text);
    return ok;
}

typedef struct {
    cJSON *line;
    double key;
    size_t position;
} Ranked;

static int by_key(const void *a, const void *b)
{
    const Ranked *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return first->position < second->position ? -1 : 1;
}

static double key_of(const cJSON *line, size_t position, Order order)
{
    if (order == ORDER_TIME)
        return journal_status(line) == TRIAL_OK ? json_number(line, "time_us") : INFINITY;
    return order == ORDER_OLDEST ? (double)position : -(double)position;
}

static void list_trials(const Query *query, cJSON *data)
{
    VECTOR(Ranked) ranked = {0};
    int64_t counts[TRIAL_STATUS_COUNT] = {0};
    cJSON *line;
    cJSON_ArrayForEach (line, query->lines) {
        counts[journal_status(line)]++;
        Ranked entry = {line, key_of(line, ranked.count, (Order)query->order), ranked.count};
        vector_push(&ranked, entry);
    }
    vector_sort(&ranked, by_key);
    cJSON *statuses = cJSON_AddObjectToObject(data, "counts");
    for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++)
        json_add_integer(statuses, trial_status_names.names[i], counts[i]);
    cJSON *trials = cJSON_AddArrayToObject(data, "trials");
    for (size_t i = 0; i < ranked.count && (query->limit == 0 || (int64_t)i < query->limit); i++)
        cJSON_AddItemToArray(trials,
                             cJSON_DetachItemViaPointer(query->lines, ranked.items[i].line));
    vector_free(&ranked);
}

static bool query_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const Query *query = state;
    int total = cJSON_GetArraySize(query->lines);
    json_add_string(outcome->data, "journal", query->journal_path);
    json_add_integer(outcome->data, "total", total);
    if (query->output_path) {
        json_add_string(outcome->data, "output", query->output_path);
        json_add_string(outcome->data, "format", export_format_names.names[query->format]);
        outcome_say(outcome, "Wrote %d trial%s to %s.", total, total == 1 ? "" : "s",
                    query->output_path);
    } else {
        list_trials(query, outcome->data);
    }
    vector_each (note, &query->notes)
        outcome_note(outcome, "%s", *note);
    return true;
}

static void query_release(void *state)
{
    Query *query = state;
    free(query->journal_path);
    free(query->output_path);
    map_free(&query->layers);
    strings_free(&query->kernels);
    strings_free(&query->notes);
    cJSON_Delete(query->lines);
    free(query);
}

static const JobType query_job = {query_work, query_finish, query_release};

static bool read_layers(const Workspace *workspace, const Invocation *invocation, Query *query,
                        Error *error)
{
    LayerList layers = {0};
    bool ok = invocation->arguments.count == 0 ||
              workspace_find_layers(workspace, &invocation->arguments, &layers, error);
    vector_each (layer, &layers) {
        Variants variants;
        variants_of(&layer->layer, &variants);
        for (size_t i = 0; i < variants.count; i++) {
            char *spec = spec_format(&variants.items[i]);
            map_set(&query->layers, spec, 0);
            free(spec);
        }
    }
    layer_list_free(&layers);
    return ok;
}

static bool read_statuses(const Invocation *invocation, Query *query, Error *error)
{
    Strings words = {0};
    list_option(invocation, "status", &words);
    int status = 0;
    for (size_t i = 0; status >= 0 && i < words.count; i++) {
        if (strcmp(words.items[i], "failed") == 0)
            query->statuses |= ~BIT(TRIAL_OK);
        else if ((status = names_require(&trial_status_names, words.items[i], error)) >= 0)
            query->statuses |= BIT(status);
    }
    strings_free(&words);
    return status >= 0;
}

static bool find_journal(Workspace *workspace, const Invocation *invocation, Query *query,
                         Error *error)
{
    query->journal_path = xstrdup(invocation_value(invocation, "journal"));
    if (query->journal_path)
        return true;
    const Draft *draft = open_caches_draft(workspace, error);
    if (!draft)
        return false;
    query->journal_path = journal_path_for(draft_path(draft));
    return file_exists(query->journal_path) ||
           error_set(error, ERROR_IO, "there is no journal at %s; `tune` writes it",
                     query->journal_path);
}

static bool read_output(const Invocation *invocation, Query *query, Error *error)
{
    query->output_path = xstrdup(invocation_value(invocation, "output"));
    if (!query->output_path)
        return error_set(error, ERROR_USAGE, "trials export needs -o FILE");
    if (file_is_same(query->output_path, query->journal_path))
        return error_set(error, ERROR_USAGE, "-o %s would replace the journal", query->output_path);
    query->format = text_ends_with(query->output_path, ".json") ? EXPORT_T4 : EXPORT_CSV;
    return invocation_choice(invocation, "format", &export_format_names, &query->format, error);
}

static bool run_query(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    Query *query = xmalloc(sizeof *query);
    *query = (Query){.limit = DEFAULT_LIMIT, .lines = cJSON_CreateArray()};
    invocation_values(invocation, "kernel", &query->kernels);
    bool exports = strcmp(invocation->command->name, "trials export") == 0;
    if (!read_layers(workspace, invocation, query, error) ||
        !read_statuses(invocation, query, error) ||
        !invocation_choice(invocation, "sort", &order_names, &query->order, error) ||
        !invocation_integer(invocation, "limit", 0, INT64_MAX, &query->limit, error) ||
        !find_journal(workspace, invocation, query, error) ||
        (exports && !read_output(invocation, query, error))) {
        query_release(query);
        return false;
    }
    outcome->job = job_new(&query_job, query);
    return true;
}

#define FILTER_OPTIONS                                                                       \
    {"journal", "FILE", "Read this journal rather than the current cache's", COMPLETE_PATH}, \
        {"kernel", "GLOB", "Only these kernels; repeatable", COMPLETE_KERNEL},               \
    {                                                                                        \
        "status", "ok|failed|build_failed|launch_failed|wrong|crashed|timeout",              \
            "only trials that ended so; repeatable", COMPLETE_CHOICES                        \
    }

static const Option list_options[] = {
    FILTER_OPTIONS,
    {"sort", "time|oldest|newest", "What comes first (default time)", COMPLETE_CHOICES},
    {"limit", "N", "List at most N (default 50; 0 for all)"},
    {0},
};

static const Option export_options[] = {
    {"output", "FILE", "Where to write", COMPLETE_PATH, 'o'},
    {"format", "csv|t4|recording", "Default t4 for a .json file, else csv", COMPLETE_CHOICES},
    FILTER_OPTIONS,
    {0},
};

const Command trials_commands[] = {
    {"trials", "[LAYER...]", 0, ANY_NUMBER, COMPLETE_LAYER, list_options,
     "List the trials in the tuning journal",
     "A failed trial comes with its reason and, in JSON, its build log.", run_query},
    {"trials export", "[LAYER...] -o FILE", 0, ANY_NUMBER, COMPLETE_LAYER, export_options,
     "Write trials as CSV, in the T4 results format, or as a recording",
     "T4 is the auto-tuning results format that Kernel Tuner's tools read. A recording keeps only "
     "each configuration's time, for `trials replay`.",
     run_query},
    {0},
};
