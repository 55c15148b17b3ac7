// `cache choices` under the openvino catalog: the plugin answers for the layers of the open model.
#include "command/cache/choices.h"
#include "command/openvino/handlers.h"
#include "command/workspace.h"
#include "context/edit/openvino_rows.h"

// The row whose edit would change just this entry, or NULL.
static const char *row_of_entry(const OvCompilation *compilation, const CacheEntry *entry)
{
    vector_each (layer, &compilation->compiled->layers)
        if (text_equal(layer->key, entry->key) && text_equal(layer->kind, entry->section->kind) &&
            strtoll(entry->section->units, NULL, 10) == compilation->request.device->compute_units)
            return layer->name;
    return NULL;
}

static bool ask_plugin(Workspace *workspace, const Invocation *invocation, const char *row,
                       Outcome *outcome, Error *error)
{
    const char *kernel = choices_kernel_argument(invocation);
    SCOPED_STRINGS Strings words = {0};
    strings_add(&words, row);
    if (kernel)
        strings_add(&words, kernel);
    Invocation by_row = *invocation;
    by_row.arguments = words;
    if (!(kernel ? openvino_list_configs : openvino_explain_row)(workspace, &by_row, outcome,
                                                                 error))
        return false;
    json_add_strings(outcome->job->outcome.data, "target", &(Strings){words.items, 1});
    return true;
}

bool openvino_cache_choices(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                            Error *error)
{
    Context *context = workspace->context;
    const NetworkSettings *settings;
    const char *row = invocation_argument(invocation, 0);
    bool names_row = !invocation_has(invocation, "rows") && openvino_means_row(context, row);
    bool compiles = context_open_model(context, &settings) &&
                    rows_operations(workspace)->prepare(workspace, invocation, outcome, error);
    if (outcome->job || (names_row && !compiles))
        return compiles;
    if (!names_row) {
        SCOPED_WITH(entry_choices_free) EntryChoices choices = {0};
        if (!choices_begin(workspace, invocation, &choices, error))
            return false;
        row = compiles && choices.entries == 1 && choices.first
                  ? row_of_entry(context->openvino.latest, choices.first)
                  : NULL;
    }
    return row ? ask_plugin(workspace, invocation, row, outcome, error)
               : rows_run_ordinary(workspace, invocation, outcome, error);
}
