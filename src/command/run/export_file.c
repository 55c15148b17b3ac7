#include "command/run/export_file.h"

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

char *export_file_text(const cJSON *description, const Plan *plan)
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
