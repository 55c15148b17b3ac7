// cache diff and cache apply.
#include "base/file.h"
#include "base/map.h"
#include "cache/convert.h"
#include "cache/record.h"
#include "cache/style.h"
#include "command/cache/editing.h"
#include "command/cache/inquiry.h"

#include <inttypes.h>
#include <string.h>

enum { DIFF_VERSION = 1 };

static bool work_diff(Inquiry *inquiry, Error *error)
{
    const Strings *paths = &inquiry->invocation.arguments;
    int64_t limit = INT32_MAX;
    if (!invocation_integer(&inquiry->invocation, "limit", 0, INT32_MAX, &limit, error))
        return false;
    Cache *a =
        paths->count ? cache_read(paths->items[0], false, error) : cache_retain(inquiry->saved);
    Cache *b = !a              ? NULL
               : inquiry->open ? cache_retain(inquiry->open)
                               : cache_read(paths->items[1], false, error);
    bool ok = b != NULL;
    json_add_integer(inquiry->outcome.data, "tunescope_diff", DIFF_VERSION);
    Describer describer = {inquiry->glossary, &inquiry->judge};
    if (ok && rows_add_diff(inquiry->outcome.data, a, b, describer, (size_t)limit))
        inquiry->outcome.status = STATUS_NO;
    cache_release(a);
    cache_release(b);
    return ok;
}

static bool run_diff(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    static const InquiryType type = {work_diff};
    unsigned needs =
        NEEDS_NAMES | NEEDS_JUDGE | (invocation->arguments.count < 2 ? NEEDS_OPEN_CACHE : 0);
    return inquiry_start(&type, needs, workspace, invocation, outcome, error);
}

// One row of a diff.
typedef struct {
    char *units;
    const char *kind, *key;
    char *before, *after; // values; NULL for none
} Change;

typedef VECTOR(Change) Changes;

static char *value_in_row(const cJSON *row)
{
    if (cJSON_IsString(json_get(row, "value"))) {
        cJSON *value = cJSON_ParseWithOpts(json_string(row, "value"), NULL, true);
        bool is_json = value != NULL;
        cJSON_Delete(value);
        const char *text = text_skip_bom(json_string(row, "value"));
        return is_json ? style_strip(text, strlen(text)) : NULL;
    }
    if (!cJSON_IsString(json_get(row, "kernel")) || !json_is_integer(json_get(row, "index")))
        return NULL;
    return value_finish(value_new(json_string(row, "kernel"), json_integer(row, "index")));
}

static bool read_change(const cJSON *row, const char *list, Changes *changes)
{
    bool removed = strcmp(list, "removed") == 0;
    Change change = {
        json_is_integer(json_get(row, "units"))
            ? xasprintf("%" PRId64, json_integer(row, "units"))
            : xstrdup(cJSON_GetStringValue(json_get(row, "section"))),
        cJSON_GetStringValue(json_get(row, "kind")),
        cJSON_GetStringValue(json_get(row, "key")),
        value_in_row(removed ? row : json_get(row, "before")),
        removed ? NULL : value_in_row(row),
    };
    vector_push(changes, change);
    return change.units && change.key && (removed ? change.before : change.after);
}

static bool is_first_mention(Map *seen, const Change *change)
{
    char *name =
        xasprintf("%s\n%s\n%s", change->units, change->kind ? change->kind : "", change->key);
    bool is_first = !map_get(seen, name, NULL);
    map_set(seen, name, 0);
    free(name);
    return is_first;
}

static bool read_list(const cJSON *diff, const char *list, Changes *changes, Map *seen,
                      Error *error)
{
    const cJSON *rows = json_get(diff, list), *row;
    if (!cJSON_IsArray(rows) || json_integer(diff, "tunescope_diff") > DIFF_VERSION)
        return error_set(error, ERROR_INPUT,
                         "it isn't what this release's `cache diff --json` prints");
    int64_t count = 0;
    cJSON_ArrayForEach (row, rows) {
        count++;
        if (!read_change(row, list, changes))
            return error_set(error, ERROR_INPUT,
                             "row %" PRId64 " of '%s' lacks its units, key, kernel or index", count,
                             list);
        if (!is_first_mention(seen, vector_last(changes)))
            return error_set(error, ERROR_INPUT, "row %" PRId64 " of '%s' repeats a key", count,
                             list);
    }
    return true;
}

typedef enum { APPLY_FAIL, APPLY_KEEP, APPLY_OVERWRITE } ApplyPolicy;

static bool holds(const Cache *cache, const CacheEntry *entry, const char *value)
{
    if (!value)
        return false;
    cJSON *held = value_of(cache, entry), *wanted = cJSON_Parse(value);
    bool same = cJSON_Compare(held, wanted, true);
    cJSON_Delete(held);
    cJSON_Delete(wanted);
    return same;
}

static void apply_changes(const Editing *editing, const Changes *changes, ApplyPolicy policy)
{
    bool converts = false;
    vector_each (change, changes)
        converts |= change->kind && change->after && cache_format(editing->cache) == FORMAT_FLAT;
    Cache *start = converts ? convert_to_versioned(editing->cache) : cache_retain(editing->cache);
    cJSON *conflicts = cJSON_AddArrayToObject(editing->outcome->data, "conflicts");
    Edit *edit = edit_begin(start);
    vector_each (change, changes) {
        CacheAddress address = {change->units, change->kind, change->key};
        const CacheEntry *entry = cache_find(start, address);
        bool clashes =
            entry && !holds(start, entry, change->before) && !holds(start, entry, change->after);
        if (clashes)
            cJSON_AddItemToArray(conflicts, rows_entry(start, entry, editing_describer(editing)));
        if (!clashes || policy == APPLY_OVERWRITE)
            edit_set(edit, address, change->after);
    }
    if (conflicts->child && policy == APPLY_FAIL) {
        cache_release(edit_finish(edit));
        edit = edit_begin(editing->cache);
        editing->outcome->status = STATUS_NO;
        outcome_note(editing->outcome,
                     "Nothing was applied: choose --on-conflict keep or overwrite.");
    } else if (converts) {
        outcome_note(editing->outcome, "The file becomes versioned, to hold the version_2 keys.");
    }
    editing_finish(editing, edit, "changed");
    cache_release(start);
}

static bool run_apply(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    static const char *const policies[] = {"fail", "keep", "overwrite"};
    static const char *const lists[] = {"added", "changed", "removed"};
    int policy = APPLY_FAIL;
    if (!invocation_choice(invocation, "on-conflict", &(Names)NAMES("policy", policies), &policy,
                           error))
        return false;
    const char *path = invocation->arguments.items[0];
    char *text = file_read_text(path, 1024 * MEBIBYTE, error);
    cJSON *diff = text ? json_parse(text, path, error) : NULL;
    free(text);
    Changes changes = {0};
    Map seen = {0};
    bool ok = diff != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(lists); i++)
        ok = read_list(diff, lists[i], &changes, &seen, error) || error_prefix(error, "%s", path);
    Editing editing;
    ok = ok && editing_begin(&editing, invocation_argument(invocation, 1), workspace, invocation,
                             outcome, error);
    if (ok)
        apply_changes(&editing, &changes, (ApplyPolicy)policy);
    vector_each (change, &changes) {
        free(change->units);
        free(change->before);
        free(change->after);
    }
    vector_free(&changes);
    map_free(&seen);
    cJSON_Delete(diff);
    return ok;
}

static const Option diff_options[] = {
    {"limit", "N", "List at most this many of each: added, removed and changed"},
    {0},
};

static const Option apply_options[] = {
    {"on-conflict", "fail|keep|overwrite",
     "For an entry with a value that the diff doesn't expect; default: fail", COMPLETE_CHOICES},
    DRY_RUN_OPTION,
    {0},
};

const Command cache_diff_commands[] = {
    {"cache diff", "[A [B]]", 0, 2, COMPLETE_PATH, diff_options,
     "Compare the entries that take effect in two caches",
     "B is the open cache unless it is given, and A that cache's file, so without arguments it "
     "shows "
     "the unsaved edits. Exit status 1 when they differ.",
     run_diff},
    {"cache apply", "DIFF [FILE]", 1, 2, COMPLETE_PATH, apply_options,
     "Make the changes that `cache diff --json` printed", NULL, run_apply},
    {0},
};
