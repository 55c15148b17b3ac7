#include "command/cache/rows.h"

#include <string.h>

bool rows_describer(Context *context, Describer *describer, Error *error)
{
    describer->key_names = open_caches_key_names(context);
    return context_cache_check(context, &describer->cache_check, error);
}

static bool is_filter_field(const Option *option)
{
    return names_find(&filter_field_names, option->name) >= 0;
}

bool rows_is_filter(const OptionUse *use)
{
    bool has_terms =
        strcmp(use->option->name, "where") == 0 && use->value[strspn(use->value, " \t")];
    return has_terms || is_filter_field(use->option) || strcmp(use->option->name, "finding") == 0;
}

bool rows_have_filter(const Invocation *invocation)
{
    vector_each (use, &invocation->options)
        if (rows_is_filter(use))
            return true;
    return false;
}

static bool read_filter(const Invocation *invocation, Filter *filter, Error *error)
{
    vector_each (use, &invocation->options) {
        const char *name = use->option->name;
        if (strcmp(name, "where") == 0 && !filter_parse(filter, use->value, error))
            return false;
        if (is_filter_field(use->option) &&
            !filter_add(filter, name, use->option->value ? use->value : "yes", error))
            return false;
    }
    return true;
}

bool rows_select(const Invocation *invocation, const Cache *cache, Describer describer,
                 CacheEntries *entries, Error *error)
{
    SCOPED_WITH(filter_free) Filter filter = {0};
    int code = -1;
    if (!read_filter(invocation, &filter, error) ||
        !invocation_choice(invocation, "finding", &lint_code_names, &code, error))
        return false;
    if (code == LINT_STALE_WINNER || (code >= 0 && lint_needs_plugin((LintCode)code)))
        return error_set(error, ERROR_USAGE,
                         "only `cache lint` finds %s, since that takes %s; `cache rm ROW` "
                         "removes such an entry",
                         lint_code_names.names[code],
                         code == LINT_STALE_WINNER ? "its problem" : "a compile");
    filter_select(&filter, cache, describer.key_names, entries);
    if (code >= 0)
        cache_check_keep_findings(&describer.cache_check, cache, describer.key_names,
                                  (LintCode)code, entries);
    return true;
}

void rows_add_units(cJSON *object, const char *units)
{
    uint64_t number;
    if (units && cache_parse_number(units, &number) && number <= INT32_MAX) {
        json_add_integer(object, "units", (int64_t)number);
        return;
    }
    cJSON_AddNullToObject(object, "units");
    json_add_string(object, "section", units);
}

void rows_add_address(cJSON *object, CacheAddress address, Describer describer)
{
    const KeyName *name = key_names_name(describer.key_names, address);
    rows_add_units(object, address.units);
    json_add_string(object, "kind", address.kind);
    json_add_string(object, "key", address.key);
    json_add_string(object, "layer", name ? name->spec : NULL);
}

void rows_add_value(cJSON *object, const Cache *cache, const CacheEntry *entry, Describer describer)
{
    json_add_string(object, "kernel", entry->kernel);
    cJSON_AddItemToObject(object, "index",
                          entry->kernel ? cJSON_CreateNumber((double)entry->index)
                                        : cJSON_CreateNull());
    char *meaning = cache_check_meaning(&describer.cache_check, cache, entry);
    if (meaning)
        json_add_owned(object, "meaning", meaning);
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    if (value_is_pinned(value))
        cJSON_AddTrueToObject(object, "pinned");
    if (value_has_odd_records(value) || value_is_edited(value))
        cJSON_AddTrueToObject(object, "ignores_records");
    if (value_leading_record(value))
        cJSON_AddItemToObject(object, "records", cJSON_Duplicate(value_records(value), true));
}

cJSON *rows_entry(const Cache *cache, const CacheEntry *entry, Describer describer)
{
    cJSON *row = cJSON_CreateObject();
    json_add_integer(row, "row", (int64_t)cache_position(cache, entry) + 1);
    rows_add_address(row, cache_address(entry), describer);
    rows_add_value(row, cache, entry, describer);
    if (entry->shadowed_by)
        cJSON_AddTrueToObject(row, "shadowed");
    return row;
}

cJSON *rows_side(const char *file, const Cache *cache, CacheAddress address, Describer describer)
{
    cJSON *side = cJSON_CreateObject();
    const CacheEntry *entry = cache_find(cache, address);
    json_add_string(side, "file", file);
    cJSON_AddBoolToObject(side, "present", entry != NULL);
    if (entry)
        rows_add_value(side, cache, entry, describer);
    return side;
}

// `cache apply` needs the whole of a value that is more than a kernel and an index, or whose index
// cJSON might round.
static cJSON *with_whole_value(cJSON *row, const Cache *cache, const CacheEntry *entry)
{
    if (entry->extended || !entry->kernel || llabs(entry->index) > INT32_MAX)
        json_add_owned(row, "value", cache_value(cache, entry));
    return row;
}

bool rows_add_diff(cJSON *object, const Cache *a, const Cache *b, Describer describer, size_t limit)
{
    static const char *const titles[] = {"added", "removed", "changed"};
    cJSON *lists[COUNT_OF(titles)];
    size_t counts[COUNT_OF(titles)] = {0};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        lists[i] = cJSON_AddArrayToObject(object, titles[i]);
    SCOPED Differences differences = diff_caches(a, b);
    vector_each (difference, &differences) {
        const CacheEntry *before = difference->before, *after = difference->after;
        size_t list = !before ? 0 : !after ? 1 : 2;
        if (counts[list]++ >= limit)
            continue;
        const Cache *cache = after ? b : a;
        const CacheEntry *entry = after ? after : before;
        cJSON *row = with_whole_value(rows_entry(cache, entry, describer), cache, entry);
        if (before && after)
            rows_add_value(with_whole_value(cJSON_AddObjectToObject(row, "before"), a, before), a,
                           before, describer);
        cJSON_AddItemToArray(lists[list], row);
    }
    cJSON *totals = cJSON_AddObjectToObject(object, "totals");
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        json_add_integer(totals, titles[i], (int64_t)counts[i]);
    return differences.count > 0;
}
