#include "command/report/page.h"

#include "base/embedded.h"
#include "base/map.h"
#include "command/report/timeline.h"
#include "command/subcommand.h"

#include <string.h>

#define PAGE_FOLDER "ui/report/"

enum { MOST_EXPLANATIONS = 2000 };

static cJSON *list_rows(Workspace *workspace, Task *task, Outcome *content, Error *error)
{
    cJSON *listing = subcommand_run(workspace, task, error, "layers", NULL);
    if (!cJSON_IsObject(json_get(json_get(listing, "total"), "timing")) ||
        json_get(listing, "roofline"))
        return listing;
    // There are times, but the device's limits haven't been measured yet.
    SCOPED_JSON cJSON *roofline = subcommand_run(workspace, task, error, "roofline", NULL);
    if (!roofline) {
        outcome_note(content, "%s", error->message);
        return listing;
    }
    cJSON_Delete(listing);
    return subcommand_run(workspace, task, error, "layers", NULL);
}

// Equal layers share an explanation, whose position each row gets.
static void explain_rows(Workspace *workspace, Task *task, bool brief, cJSON *listing,
                         Outcome *content)
{
    cJSON *explanations = cJSON_AddArrayToObject(content->data, "explanations"), *row;
    SCOPED_WITH(map_free) Map positions = {0};
    Error error;
    double done = 0, count = cJSON_GetArraySize(json_get(listing, "layers"));
    cJSON_ArrayForEach (row, json_get(listing, "layers")) {
        const char *name = json_string(row, "name");
        SCOPED char *key =
            json_get(row, "variant")
                ? xasprintf("%s\n%s\n%s", json_string(row, "spec"), json_string(row, "variant"),
                            json_string(row, "kernel"))
                : xstrdup(json_get(listing, "row_kind") ? name : json_string(row, "spec"));
        size_t position = positions.count;
        task_report(task, done++ / count, -1, "explaining");
        if (map_add(&positions, key, &position)) {
            cJSON *explanation =
                position == MOST_EXPLANATIONS ? NULL
                : brief ? subcommand_run(workspace, task, &error, "explain", "--brief", "--", name,
                                         NULL)
                        : subcommand_run(workspace, task, &error, "explain", "--", name, NULL);
            if (position == MOST_EXPLANATIONS)
                error_set(&error, ERROR_INPUT, "a report explains %d different ones",
                          MOST_EXPLANATIONS);
            if (!explanation) {
                outcome_note(content, "the rows from %s on have no reasons: %s", name,
                             error.message);
                return;
            }
            cJSON_AddItemToArray(explanations, explanation);
        }
        json_add_integer(row, "explanation", (int64_t)position);
    }
}

// The page is for others, who have no use for this machine's folders.
static void shorten_path(cJSON *object, const char *name)
{
    SCOPED char *path = xstrdup(json_string(object, name));
    if (*path)
        cJSON_ReplaceItemInObjectCaseSensitive(object, name, cJSON_CreateString(basename(path)));
}

bool page_gather(Workspace *workspace, Task *task, bool brief, Outcome *content, Error *error)
{
    cJSON *data = content->data, *listing = list_rows(workspace, task, content, error);
    if (!listing)
        return false;
    cJSON_AddItemToObject(data, "listing", listing);
    if (!json_get(listing, "layers")->child)
        return error_set(error, ERROR_USAGE, "no layers are open, so there is nothing to report");
    if (!timeline_describe(workspace, task, listing,
                           &(Outcome){cJSON_AddObjectToObject(data, "timeline")}, error))
        return false;
    // What another program printed was measured on a device that we don't know.
    if (strcmp(json_string(listing, "row_kind"), "counters") != 0) {
        cJSON *device = subcommand_run(workspace, task, error, "device", "show", NULL);
        cJSON *tuning =
            device ? subcommand_run(workspace, task, error, "tune", "history", "--detailed", NULL)
                   : NULL;
        if (!tuning)
            outcome_note(content, "there are no tuning curves: %s", error->message);
        shorten_path(device, "profile");
        cJSON_AddItemToObject(data, "device", device);
        cJSON_AddItemToObject(data, "tuning", tuning);
        if (device)
            explain_rows(workspace, task, brief, listing, content);
    }
    shorten_path(listing, "model");
    shorten_path(listing, "cache");
    return task_continue(task, error);
}

// As UTF-8, and without the characters that could end the element that holds it.
static void append_json(const cJSON *content, Text *page)
{
    SCOPED char *json = cJSON_PrintUnformatted(content);
    for (const char *at = json; *at;) {
        unsigned char lead = (unsigned char)*at;
        size_t length = strnlen(at, lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4);
        char character[5] = {0};
        memcpy(character, at, length);
        bool valid = lead < 0x80 || text_is_utf8(character);
        if (!valid || strchr("<>&", lead))
            text_printf(page, "\\u%04x", valid ? lead : 0xFFFD);
        else
            text_append(page, character);
        at += valid ? length : 1;
    }
}

// In page.html, {{data}} stands for the content, and {{FILE}} for a file beside it.
char *page_render(const cJSON *content)
{
    Text page = {0};
    const char *rest = embedded_text(PAGE_FOLDER "page.html");
    for (const char *mark; (mark = strstr(rest, "{{")); rest = strstr(mark, "}}") + 2) {
        SCOPED char *path = xasprintf(PAGE_FOLDER "%.*s", (int)strcspn(mark + 2, "}"), mark + 2);
        text_append_bytes(&page, rest, (size_t)(mark - rest));
        if (embedded_text(path))
            text_append(&page, embedded_text(path));
        else
            append_json(content, &page);
    }
    text_append(&page, rest);
    return text_take(&page);
}
