#include "cache/edit/patch.h"

#include "base/map.h"
#include "cache/edit/edit.h"
#include "cache/format/lookup.h"
#include "cache/format/record.h"
#include "cache/format/whitespace.h"

#include <inttypes.h>
#include <string.h>

typedef struct PatchRow {
    char *units, *kind, *key;
    char *before, *after; // values; NULL for none
} PatchRow;

static CacheAddress address_of(const PatchRow *row)
{
    return (CacheAddress){row->units, row->kind, row->key};
}

static char *value_in(const cJSON *item)
{
    if (cJSON_IsString(json_get(item, "value"))) {
        const char *text = json_string(item, "value");
        SCOPED_JSON cJSON *value = cJSON_ParseWithOpts(text, NULL, true);
        bool is_json = value && text_skip_bom(text) == text;
        return is_json ? whitespace_strip(text, strlen(text)) : NULL;
    }
    if (!cJSON_IsString(json_get(item, "kernel")) || !json_is_integer(json_get(item, "index")))
        return NULL;
    return json_finish(value_new(json_string(item, "kernel"), json_integer(item, "index")));
}

static bool read_row(const cJSON *item, bool removed, Patch *patch)
{
    PatchRow row = {
        json_is_integer(json_get(item, "units"))
            ? xasprintf("%" PRId64, json_integer(item, "units"))
            : xstrdup(cJSON_GetStringValue(json_get(item, "section"))),
        xstrdup(cJSON_GetStringValue(json_get(item, "kind"))),
        xstrdup(cJSON_GetStringValue(json_get(item, "key"))),
        value_in(removed ? item : json_get(item, "before")),
        removed ? NULL : value_in(item),
    };
    vector_push(&patch->rows, row);
    return row.units && row.key && (removed ? row.before : row.after);
}

static bool read_list(const cJSON *diff, const char *list, Patch *patch, Map *seen, Error *error)
{
    const cJSON *items = json_get(diff, list);
    if (!cJSON_IsArray(items) || json_integer(diff, "tunescope_diff") > DIFF_VERSION)
        return error_set(error, ERROR_INPUT,
                         "it isn't what this release's `cache diff --json` prints");
    int64_t count = 0, total = json_integer(json_get(diff, "totals"), list);
    json_each (item, items) {
        count++;
        if (!read_row(item, strcmp(list, "removed") == 0, patch))
            return error_set(error, ERROR_INPUT,
                             "row %" PRId64 " of '%s' lacks its units, key, kernel or index", count,
                             list);
        SCOPED char *name = cache_address_name(address_of(vector_last(&patch->rows)));
        if (!map_add(seen, name, NULL))
            return error_set(error, ERROR_INPUT, "row %" PRId64 " of '%s' repeats a key", count,
                             list);
    }
    patch->left_out += total > count ? (size_t)(total - count) : 0;
    return true;
}

bool patch_parse(const char *text, const char *origin, Patch *patch, Error *error)
{
    static const char *const lists[] = {"added", "changed", "removed"};
    SCOPED_JSON cJSON *diff = json_parse(text, origin, error);
    SCOPED_WITH(map_free) Map seen = {0};
    bool ok = diff != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(lists); i++)
        ok = read_list(diff, lists[i], patch, &seen, error) || error_prefix(error, "%s", origin);
    return ok;
}

void patch_free(Patch *patch)
{
    vector_each (row, &patch->rows) {
        free(row->units);
        free(row->kind);
        free(row->key);
        free(row->before);
        free(row->after);
    }
    vector_free(&patch->rows);
}

static bool holds(const Cache *cache, const CacheEntry *entry, const char *value)
{
    if (!value)
        return false;
    SCOPED char *text = cache_value(cache, entry);
    SCOPED_JSON cJSON *held = value_of(cache, entry), *wanted = value_parse(value, strlen(value));
    return strcmp(text, value) == 0 || value_equal(held, wanted);
}

Cache *patch_apply(const Patch *patch, const Cache *cache, bool overwrites, PatchReport *report)
{
    *report = (PatchReport){0};
    Strings flat = lookup_flat_names(cache);
    vector_each (row, &patch->rows)
        if (!row->kind && cache_format(cache) == FORMAT_FLAT && !strings_contain(&flat, row->units))
            strings_add(&flat, row->units);
    Edit *edit = edit_begin(cache);
    edit_keep_flat(edit, flat);
    vector_each (row, &patch->rows) {
        const CacheEntry *entry = cache_find(cache, address_of(row));
        bool is_expected =
            !entry || holds(cache, entry, row->before) || holds(cache, entry, row->after);
        if (!is_expected)
            vector_push(&report->unexpected, entry);
        report->missing += !entry && row->before && row->after;
        if (is_expected || overwrites)
            edit_set(edit, address_of(row), row->after);
    }
    report->changed = edit_count(edit);
    return edit_finish(edit);
}
