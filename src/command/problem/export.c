// `export` for problems: their winners as a C header, or as JSON.
#include "command/problem/handlers.h"

#include "base/file.h"
#include "command/workspace.h"
#include "problem/export/export.h"

static bool check_request(const Invocation *invocation, const char *path, Error *error)
{
    vector_each (use, &invocation->options)
        if (!text_equal(use->option->name, "output"))
            return error_set(error, ERROR_USAGE,
                             "a problem's export holds its winners, so it takes no --%s",
                             use->option->name);
    if (invocation_has(invocation, "output") && invocation_argument(invocation, 1))
        return error_set(error, ERROR_USAGE, "give the file once: as FILE or with -o");
    return !path || file_is_stream(path) || file_has_extension(path, ".h") ||
           file_has_extension(path, ".hpp") || file_has_extension(path, ".json") ||
           error_set(error, ERROR_USAGE,
                     "a problem's winners are exported as FILE.h or FILE.json, not %s", path);
}

static bool write_export(const ProblemExport *export, const char *path, Outcome *outcome,
                         Error *error)
{
    SCOPED_JSON cJSON *json = problem_export_json(export);
    SCOPED Text header = {0};
    if (path && file_has_extension(path, ".json")
            ? !json_write_file(path, json, error)
            : !problem_export_header(export, &header, error) ||
                  (path && !file_write_atomic(path, header.data, header.length, error)))
        return false;
    json_move_members(json, outcome->data);
    json_add_string(outcome->data, path ? "path" : "program", path ? path : header.data);
    if (path)
        outcome_say(outcome, "Wrote %zu winner%s to %s.", export->winners.count,
                    text_plural(export->winners.count), path);
    return true;
}

bool problem_export(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    const char *path = invocation_has(invocation, "output") ? invocation_value(invocation, "output")
                                                            : invocation_argument(invocation, 1);
    const ProblemSet *set = context_problems(workspace->context);
    SCOPED RowPositions rows = {0};
    const Device *device;
    const Cache *cache;
    if (!check_request(invocation, path, error) ||
        !problem_set_find_rows(set, &(Strings){invocation->arguments.items, 1}, &rows, error) ||
        !(device = context_device(workspace->context, error)) ||
        !context_problem_cache(workspace->context, &cache, error))
        return false;
    SCOPED VECTOR(const ProblemSize *) sizes = {0};
    vector_each (row, &rows)
        vector_push(&sizes, set->rows.items[*row]);
    SCOPED_WITH(problem_export_free)
    ProblemExport export = problem_export_collect(cache, sizes.items, sizes.count, device);
    // After a printed header, notes would become a part of it.
    if (path || !export.winners.count)
        outcome_take_notes(outcome, &export.notes);
    if (export.winners.count)
        return write_export(&export, path, outcome, error);
    outcome->status = STATUS_NO;
    cJSON_AddArrayToObject(outcome->data, "winners");
    outcome_say(outcome, "There is no winner to export; `tune all` finds them.");
    return true;
}
