#include "context/tuning/trial_query.h"

#include "base/file.h"
#include "context/cache/caches.h"
#include "context/openvino.h"
#include "context/problems.h"
#include "context/rows.h"
#include "tune/targets/layers.h"

#include <string.h>

static bool add_plugin_rows(Context *context, const Strings *rows, TrialQuery *query, Error *error)
{
    vector_each (row, rows) {
        if (strcmp(*row, "all") == 0) {
            vector_each (layer, &context->openvino.latest->compiled->layers)
                map_set(&query->keys, layer->key ? layer->key : layer->name, 0);
            continue;
        }
        const OvLayer *layer = compilation_find_layer(context->openvino.latest, *row, error);
        if (!layer)
            return false;
        map_set(&query->keys, layer->key ? layer->key : layer->name, 0);
    }
    return true;
}

static bool add_problem_rows(const ProblemSet *set, const Strings *arguments, TrialQuery *query,
                             Error *error)
{
    SCOPED RowPositions rows = {0};
    bool ok = problem_set_find_rows(set, arguments->count ? arguments : &set->names, &rows, error);
    vector_each (row, &rows)
        map_set(&query->keys, set->rows.items[*row]->spec, 0);
    return ok;
}

bool trial_query_add_layers(Context *context, const Strings *arguments, TrialQuery *query,
                            Error *error)
{
    if (context_row_kind(context) == ROWS_OPENVINO)
        return add_plugin_rows(context, arguments, query, error);
    if (context_problems(context))
        return add_problem_rows(context_problems(context), arguments, query, error);
    SCOPED_WITH(layer_list_free) LayerList layers = {0};
    bool ok = context_find_layers(context, arguments, &layers, error);
    vector_each (layer, &layers)
        layer_add_journal_keys(&layer->layer, &query->keys);
    return ok;
}

bool trial_query_find_journal(Context *context, const char *path, TrialQuery *query, Error *error)
{
    query->journal_path = xstrdup(path);
    if (query->journal_path)
        return true;
    // The cache isn't read: the journal matters most when that is damaged.
    SCOPED char *cache_path = open_caches_current_path(context, error);
    if (!cache_path)
        return false;
    query->journal_path = journal_path_for(cache_path);
    return file_exists(query->journal_path) ||
           error_set(error, ERROR_IO, "there is no journal at %s; `tune` writes it",
                     query->journal_path);
}
