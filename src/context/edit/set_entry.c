#include "context/edit/set_entry.h"

#include "base/number.h"
#include "cache/edit/foreign_entries.h"
#include "cache/format/lookup.h"
#include "layer/identity.h"
#include "select/intel_entries.h"

#include <inttypes.h>
#include <string.h>

// cJSON would print a larger one with an exponent.
#define MOST_INDEX INT64_C(999999999999999)

static bool index_of_tunables(const EntryKey *found, const char *tunables, EntrySetting *setting,
                              Error *error)
{
    Config config = {0};
    SCOPED char *why_not = NULL;
    // Tunables that aren't named keep their default for the layer.
    if (found->has_layer &&
        !cache_check_supports(setting->kernel, &found->layer, NULL, &config, &why_not))
        config = (Config){0};
    if (!config_apply(setting->kernel, tunables, &config, error))
        return false;
    setting->index = config_index(setting->kernel, &config);
    return true;
}

static bool check_setting(const EntryKey *found, const EntrySetting *setting, Error *error)
{
    const Kernel *kernel = setting->kernel;
    bool has_config = setting->index >= 0 && cache_check_knows_indices(kernel);
    if (has_config && setting->index >= config_count(kernel))
        return error_set(error, ERROR_INPUT,
                         "%s has indices 0 to %" PRId64 ", and -1 for its default", kernel->name,
                         config_count(kernel) - 1);
    Config config = config_at(kernel, has_config ? setting->index : 0);
    SCOPED char *why_not = NULL;
    return !found->has_layer ||
           cache_check_supports(kernel, &found->layer, has_config ? &config : NULL, NULL,
                                &why_not) ||
           error_set(error, ERROR_INPUT, "%s can't take this layer: %s", kernel->name, why_not);
}

static bool require_kernel(const CacheEditor *editor, const EntrySetting *setting, Error *error)
{
    return setting->kernel ||
           catalog_require(foreign_is_intel_name(setting->name) ? setting->intel
                                                                : editor->cache_check.own,
                           setting->name, error);
}

// Only today's OpenVINO is known never to look.
static bool check_is_read(const CacheEditor *editor, const EntryKey *found,
                          const EntrySetting *setting, Error *error)
{
    bool for_openvino = setting->intel != editor->cache_check.intel &&
                        catalog_find(setting->intel, setting->name) == setting->kernel;
    const char *unread =
        for_openvino && found->has_layer ? intel_never_reads(&found->layer, NULL) : NULL;
    return !unread || error_set(error, ERROR_INPUT, "%s", unread);
}

// A bare key may be for a release that we don't know, so what is wrong with it is only noted,
// unless the kernel is known to be gone.
static bool read_setting(const CacheEditor *editor, const EntryKey *found, EntrySetting *setting,
                         Error *error)
{
    const char *index = setting->configuration;
    const char *tunables = setting->tunables;
    if (index && tunables)
        return error_set(error, ERROR_USAGE, "give an INDEX or --config, but not both");
    if (index && strchr(index, '='))
        tunables = index;
    if (tunables ? !require_kernel(editor, setting, error) ||
                       !index_of_tunables(found, tunables, setting, error)
                 : index && !number_parse_integer(index, DEFAULT_INDEX, MOST_INDEX, &setting->index,
                                                  error))
        return false;
    if (require_kernel(editor, setting, error) && check_is_read(editor, found, setting, error) &&
        check_setting(found, setting, error))
        return true;
    Error cause = *error;
    bool was_removed = !setting->kernel && catalog_find(editor->cache_check.intel, setting->name);
    if ((found->by_layer || tunables || was_removed) && !setting->anyway)
        return error_set(error, cause.code, "%s; --anyway sets it all the same", cause.message);
    if (!setting->notes->count)
        strings_printf(setting->notes, "Check the entry: %s%s", cause.message,
                       text_ends_with(cause.message, "?") ? "" : ".");
    return true;
}

// Elements that aren't ours stay.
static char *value_with(const Cache *cache, const CacheEntry *entry, const EntrySetting *setting)
{
    cJSON *value = entry && entry->extended ? value_of(cache, entry) : value_new("", 0);
    value_set_choice(value, setting->name, setting->index);
    value_drop_records(value);
    return json_finish(value);
}

// A new hash goes into the flat section of its name, where there is one.
static void find_kernel(const CacheEditor *editor, const EntryKey *found, const CacheEntry *entry,
                        EntrySetting *setting)
{
    bool is_flat = entry ? strcmp(entry->section->version, "flat") == 0
                         : !found->kind && (cache_format(editor->cache) == FORMAT_FLAT ||
                                            lookup_flat_section(editor->cache, found->units));
    CacheCheck check = editor->cache_check;
    setting->intel = check.intel = is_flat ? check.intel : check.intel->successor;
    setting->kernel = cache_check_kernel(&check, setting->name, false);
    setting->index = DEFAULT_INDEX;
}

static bool set_entry(const CacheEditor *editor, Edit *edit, EntryKey *found,
                      const CacheEntry *entry, EntrySetting setting, Error *error)
{
    if (found->kind && cache_format(editor->cache) == FORMAT_FLAT)
        return error_set(
            error, ERROR_INPUT,
            "%s is a flat file, which can't hold a version_2 key; give the layer's hash "
            "or its spec, or run `cache convert --to versioned` first",
            draft_path(editor->draft));
    find_kernel(editor, found, entry, &setting);
    if (setting.kernel && found->has_layer && !found->by_layer)
        cache_check_read_key(setting.kernel, &found->layer);
    if (!read_setting(editor, found, &setting, error))
        return false;
    SCOPED char *value = value_with(editor->cache, entry, &setting);
    if (entry)
        edit_replace(edit, entry, value);
    else
        edit_set(edit, entry_key_address(found), value);
    return true;
}

bool set_entry_by_key(const CacheEditor *editor, Edit *edit, const char *key, EntrySetting setting,
                      EntryKey *found, Error *error)
{
    const Kernel *kernel = cache_check_kernel(&editor->cache_check, setting.name, false);
    bool for_intel = kernel ? cache_check_is_intel(&editor->cache_check, kernel)
                            : foreign_is_intel_name(setting.name);
    if (!entry_key_resolve(editor, key, for_intel ? TO_SET_INTELS : TO_SET_OURS, found, error))
        return false;
    const CacheEntry *entry = cache_find(editor->cache, entry_key_address(found));
    bool ok = set_entry(editor, edit, found, entry, setting, error);
    if (cache_has_bom(editor->cache) || (entry && entry->section->repeated))
        strings_printf(setting.notes, "OpenVINO never reads this %s: see `cache lint`.",
                       cache_has_bom(editor->cache) ? "file" : "section");
    return ok;
}

bool set_entry_in_rows(const CacheEditor *editor, Edit *edit, const char *rows,
                       EntrySetting setting, Error *error)
{
    SCOPED CacheEntries entries = {0};
    bool ok = entry_key_select(editor, rows, &(Strings){0}, TO_PIN, &entries, NULL, error);
    for (size_t i = 0; ok && i < entries.count; i++) {
        const CacheEntry *entry = entries.items[i];
        EntryKey found = {0};
        found.has_layer = entry->section->kind &&
                          identity_parse_key(entry->section->kind, entry->key, &found.layer, error);
        ok = set_entry(editor, edit, &found, entry, setting, error) ||
             error_prefix(error, "row %zu", cache_position(editor->cache, entry) + 1);
    }
    return ok;
}

void set_entry_pinned(const Cache *cache, Edit *edit, const CacheEntry *entry, const char *device,
                      bool pinned)
{
    if (!entry->kernel)
        return;
    SCOPED_JSON cJSON *value = value_of(cache, entry), *old = cJSON_Duplicate(value, true);
    value_pin(value, device, pinned);
    SCOPED char *text = cJSON_PrintUnformatted(value);
    if (!value_equal(old, value))
        edit_replace(edit, entry, text);
}
