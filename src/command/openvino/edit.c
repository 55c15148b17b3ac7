// cache set, rm and save on OpenVINO's layers.
#include "command/openvino/edit.h"

#include "base/file.h"
#include "base/installed.h"
#include "command/cache/editing.h"
#include "context/cache/program_folder.h"

bool openvino_report_folder(Workspace *workspace, const char *place, Outcome *outcome, Error *error)
{
    SCOPED_WITH(program_folder_free) ProgramFolder program = {0};
    if (!program_folder_provide(workspace->context, place, &program, error))
        return false;
    json_add_string(outcome->data, "folder", program.files.folder);
    json_add_string(outcome->data, "plugins_xml", program.files.plugins_xml);
    json_add_string(outcome->data, "usage", program.usage);
    return true;
}

// The rows with the edited keys, and any that changed with them, such as a reorder.
static void add_rows(const OvCacheJob *job, cJSON *data)
{
    const OvCompiled *compiled = job->edit.after.compiled;
    cJSON *rows = cJSON_AddArrayToObject(data, "layers");
    vector_each (after, &compiled->layers) {
        const OvLayer *before = openvino_layer_named(job->before, after->name);
        if (!openvino_edit_touches(job, after, before))
            continue;
        cJSON *row = json_append_object(rows);
        json_add_string(row, "name", after->name);
        cJSON_AddBoolToObject(row, "named", strings_contain(&job->names, after->name));
        json_add_string(row, "key", after->key);
        json_add_string(row, "kernel", after->kernel);
        json_add_string(row, "configuration", after->config);
        json_add_string(row, "entry", openvino_entry_state_names.names[after->entry.state]);
        json_add_string(row, "kernel_before", before ? before->kernel : NULL);
        json_add_string(row, "configuration_before", before ? before->config : NULL);
    }
    cJSON *gone = cJSON_AddArrayToObject(data, "layers_gone");
    vector_each (before, &job->before->layers)
        if (!openvino_layer_named(compiled, before->name))
            cJSON_AddItemToArray(gone, cJSON_CreateString(before->name));
}

static void note_missing_entries(const OvCacheJob *job, Outcome *outcome)
{
    size_t lost = openvino_count_lost_entries(job);
    if (lost)
        outcome_note(outcome,
                     "This file takes the place of the plugin's own, which has entries for %zu "
                     "more of this model's layers.",
                     lost);
}

static const char *configuration_of(const Invocation *invocation)
{
    const char *given = invocation_argument(invocation, 2);
    return given ? given : invocation_value(invocation, "config");
}

static bool work_set(ReadJob *read_job, Error *error)
{
    OvCacheJob *job = read_job->product;
    if (!openvino_find_rows(job, read_job->invocation->arguments.items, 1, read_job->task, error))
        return false;
    const OvLayer *layer = openvino_layer_named(job->before, job->names.items[0]);
    const char *kernel = read_job->invocation->arguments.items[1];
    if (!openvino_set_entry(&job->request, job->before, layer, kernel,
                            configuration_of(read_job->invocation), &(Wait){read_job->task},
                            &job->edit, error))
        return false;
    cJSON *data = read_job->outcome->data;
    json_add_integer(data, "units", job->units);
    json_add_string(data, "key", layer->key);
    json_add_string(data, "kernel", kernel);
    json_add_integer(data, "index", job->edit.index);
    note_missing_entries(job, read_job->outcome);
    if (job->before->stand_ins)
        outcome_note(read_job->outcome,
                     "The model has open sizes, and so has this key. If your program fixes them, "
                     "give the same with --batch or --shape.");
    return task_continue(read_job->task, error);
}

static bool work_rm(ReadJob *read_job, Error *error)
{
    OvCacheJob *job = read_job->product;
    const Strings *rows = &read_job->invocation->arguments;
    return openvino_find_rows(job, rows->items, rows->count, read_job->task, error) &&
           openvino_remove_entries(&job->request, job->before, &job->names, job->units,
                                   invocation_has(read_job->invocation, SIDE_EFFECTS),
                                   &(Wait){read_job->task}, &job->edit, error) &&
           task_continue(read_job->task, error);
}

static bool finish_edit(ReadJob *read_job, Workspace *workspace, Error *error)
{
    OvCacheJob *job = read_job->product;
    Outcome *outcome = read_job->outcome;
    Editing editing;
    if (!editing_begin(&editing, NULL, workspace, read_job->invocation, outcome, error))
        return false;
    if (!workspace->context->openvino.selected ||
        editing.editor.draft != open_caches_find(workspace->context, read_job->path) ||
        !cache_same_text(editing.editor.cache, read_job->cache))
        return error_set(error, ERROR_INPUT,
                         "the cache changed while the edit was being confirmed; make it again");
    bool removes = read_job->type.work == work_rm, is_idle = removes && !job->edit.changed;
    editing_commit(&editing, cache_retain(job->edit.edited), job->edit.changed,
                   removes ? "removed" : "set");
    add_rows(job, outcome->data);
    outcome_take_notes(outcome, &job->edit.notes);
    outcome->status = is_idle ? STATUS_NO : STATUS_OK;
    return is_idle || invocation_has(read_job->invocation, "dry-run") ||
           openvino_report_folder(workspace, NULL, outcome, error);
}

static bool start_edit(bool (*work)(ReadJob *, Error *), Workspace *workspace,
                       const Invocation *invocation, Outcome *outcome, Error *error)
{
    SCOPED char *path = open_caches_current_path(workspace->context, error);
    return path &&
           (invocation_has(invocation, "dry-run") || open_caches_check_writable(path, error)) &&
           openvino_start_cache_job((ReadJobType){work, NEEDS_OPEN_CACHE, finish_edit}, workspace,
                                    invocation, outcome, error);
}

static bool names_rows(const Workspace *workspace, const Invocation *invocation)
{
    return !invocation_has(invocation, "rows") && !invocation_has(invocation, "kind") &&
           openvino_means_row(workspace->context, invocation_argument(invocation, 0));
}

bool openvino_cache_set(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    if (!names_rows(workspace, invocation)) {
        outcome_note(outcome, "The plugin wasn't asked whether it obeys this. Name a row of an "
                              "open model for that, or run `cache lint` with one.");
        return rows_run_ordinary(workspace, invocation, outcome, error);
    }
    const char *kernel = invocation_argument(invocation, 1);
    if (!kernel || !*kernel)
        return error_set(error, ERROR_USAGE,
                         "cache set takes a row, then KERNEL, then an INDEX or settings");
    if (invocation->arguments.count > 2 && invocation_has(invocation, "config"))
        return error_set(error, ERROR_USAGE, "give an INDEX or --config, but not both");
    if (invocation_has(invocation, "anyway"))
        return error_set(error, ERROR_USAGE,
                         "a row's entry is always confirmed; give its key to write one unchecked");
    int64_t own, units;
    if (!context_units(workspace->context, NULL, &own, error) ||
        !context_units(workspace->context, invocation_value(invocation, "units"), &units, error))
        return false;
    if (units != own)
        return error_set(error, ERROR_USAGE,
                         "a row's entry goes in the section of the device that confirms it; "
                         "choose another with --device, not --units");
    return start_edit(work_set, workspace, invocation, outcome, error);
}

bool openvino_cache_rm(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    return names_rows(workspace, invocation)
               ? start_edit(work_rm, workspace, invocation, outcome, error)
               : rows_run_ordinary(workspace, invocation, outcome, error);
}

bool openvino_cache_save(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    const char *place = invocation_value(invocation, "plugin-folder");
    const char *output = invocation_value(invocation, "output");
    if (place && (!*place || !file_check_not_installed(place, error)))
        return *place ? false : error_set(error, ERROR_USAGE, "--plugin-folder needs a name");
    const Draft *draft = open_caches_draft(workspace->context, error);
    if (!draft)
        return false;
    if (place)
        program_folder_cancel(workspace->context, draft);
    if (!invocation->command->run(workspace, invocation, outcome, error))
        return false;
    const char *path = draft_path(open_caches_peek(workspace->context));
    if (outcome->status != STATUS_OK || (output && file_is_stdout(output)))
        return true;
    // The plugin reads its own file without a folder.
    if (!file_check_not_installed(path, error))
        return !place;
    return openvino_report_folder(workspace, place, outcome, error);
}
