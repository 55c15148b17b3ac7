// `export`: one .cl file that holds a kernel, its constants and how to launch it.
#include "command/run/commands.h"

#include "base/file.h"
#include "command/run/description.h"
#include "command/run/pick.h"

#include <string.h>

enum { FORMAT_VERSION = 1 };

static const char introduction[] =
    "// Exported by tunescope; this file needs nothing else. The JSON below says how to run it:\n"
    "// build it with `options` and create the `buffers`, scratch ones zeroed. Enqueue the\n"
    "// `launches` in order, those marked `prepare` only once for each set of weights. Every\n"
    "// argument is a buffer, or null for a null pointer; a null `local` leaves the size to the\n"
    "// driver. A tensor's element (b, f, y, x) is at `offset` plus each index times its `pitch`,\n"
    "// and an input's padding must be zero. With a `feature_block`, f + `features_before` is "
    "split:\n"
    "// its quotient takes the pitch, and its remainder is added. The letters of the weights'\n"
    "// `layout` run from the outermost axis; one that ends in osv16 is o / 16, i, y, x, o % 16.\n";

// One member a line, and one line for each buffer and launch.
static void append_description(const cJSON *description, Text *text)
{
    const cJSON *member, *item;
    cJSON_ArrayForEach (member, description) {
        text_printf(text, "%s\n  \"%s\": ", member == description->child ? "{" : ",",
                    member->string);
        if (!cJSON_IsArray(member) || !member->child) {
            char *value = cJSON_PrintUnformatted(member);
            text_append(text, value);
            free(value);
            continue;
        }
        cJSON_ArrayForEach (item, member) {
            char *value = cJSON_PrintUnformatted(item);
            text_printf(text, "%s\n    %s%s", item == member->child ? "[" : ",", value,
                        item->next ? "" : "\n  ]");
            free(value);
        }
    }
    text_append(text, "\n}\n");
}

static char *spell_file(const cJSON *description, const Plan *plan)
{
    Text json = {0}, file = {0};
    append_description(description, &json);
    text_printf(&file, "%s/* tunescope-launch\n", introduction);
    // JSON may escape a slash, and so no string ends the comment.
    for (size_t i = 0; i < json.length; i++)
        text_printf(&file, json.data[i] == '/' && json.data[i - 1] == '*' ? "\\%c" : "%c",
                    json.data[i]);
    text_printf(&file, "*/\n\n%s", plan->program);
    text_free(&json);
    return text_take(&file);
}

bool export_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error)
{
    const char *path = invocation_value(invocation, "output");
    if (path && invocation_argument(invocation, 1))
        return error_set(error, ERROR_USAGE, "give the file once: as FILE or with -o");
    path = path ? path : invocation_argument(invocation, 1);
    json_add_integer(outcome->data, "tunescope_export", FORMAT_VERSION);
    Layer layer;
    PickWish wish;
    Choice choice;
    if (!pick_read_wish(invocation, &wish, error) ||
        !workspace_find_layer(workspace, invocation_argument(invocation, 0), &layer,
                              &wish.layer_name, error) ||
        !pick_for_command(workspace, &layer, &wish, &choice, outcome, error))
        return false;
    if (!choice.kernel)
        return true;
    Plan plan;
    if (!plan_make(choice.kernel, &choice.layer, workspace->device, &choice.config, &plan, error))
        return false;
    json_add_string(outcome->data, "device", workspace->device->name);
    description_add(&choice, &plan, outcome->data);
    char *text = spell_file(outcome->data, &plan);
    bool ok = !path || file_write_atomic(path, text, strlen(text), error);
    json_add_string(outcome->data, path ? "path" : "program", path ? path : text);
    free(text);
    plan_free(&plan);
    return ok;
}
