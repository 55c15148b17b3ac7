// The edits that name their entries: cache set, rm, pin and unpin.
#include "base/number.h"
#include "cache/edit/foreign_entries.h"
#include "cache/format/record.h"
#include "command/cache/target.h"
#include "layer/identity.h"

#include <inttypes.h>
#include <string.h>

// cJSON would print a larger one with an exponent.
#define MOST_INDEX INT64_C(999999999999999)

typedef struct {
    const char *name;
    const Kernel *kernel;      // NULL when no catalog has it
    const char *configuration; // an index or tunables, as given; may be NULL
    int64_t index;
} Setting;

static bool index_of_tunables(const Target *target, const char *tunables, Setting *setting,
                              Error *error)
{
    Config config = {0};
    char *why_not = NULL;
    // Tunables that aren't named keep their default for the layer.
    if (target->has_layer &&
        !cache_check_supports(setting->kernel, &target->layer, NULL, &config, &why_not))
        config = (Config){0};
    free(why_not);
    if (!config_apply(setting->kernel, tunables, &config, error))
        return false;
    setting->index = config_index(setting->kernel, &config);
    return true;
}

static bool check_setting(const Target *target, const Setting *setting, Error *error)
{
    const Kernel *kernel = setting->kernel;
    bool has_config = setting->index >= 0 && cache_check_knows_indices(kernel);
    if (has_config && setting->index >= config_count(kernel))
        return error_set(error, ERROR_INPUT,
                         "%s has indices 0 to %" PRId64 ", and -1 for its default", kernel->name,
                         config_count(kernel) - 1);
    Config config = config_at(kernel, has_config ? setting->index : 0);
    char *why_not = NULL;
    bool ok =
        !target->has_layer ||
        cache_check_supports(kernel, &target->layer, has_config ? &config : NULL, NULL, &why_not) ||
        error_set(error, ERROR_INPUT, "%s can't take this layer: %s", kernel->name, why_not);
    free(why_not);
    return ok;
}

static bool require_kernel(const Editing *editing, const Setting *setting, Error *error)
{
    bool looks_like_intel = strstr(setting->name, "_gpu_") != NULL;
    return setting->kernel ||
           catalog_require(looks_like_intel ? editing->cache_check.intel : editing->cache_check.own,
                           setting->name, error);
}

// A bare key may be for a release that we don't know, so what is wrong with it is only noted.
static bool read_setting(const Editing *editing, const Target *target, Setting *setting,
                         Error *error)
{
    const char *index = setting->configuration;
    const char *tunables = invocation_value(editing->invocation, "config");
    if (index && tunables)
        return error_set(error, ERROR_USAGE, "give an INDEX or --config, but not both");
    if (index && strchr(index, '='))
        tunables = index;
    if (tunables ? !require_kernel(editing, setting, error) ||
                       !index_of_tunables(target, tunables, setting, error)
                 : index && !number_parse_integer(index, DEFAULT_INDEX, MOST_INDEX, &setting->index,
                                                  error))
        return false;
    if (require_kernel(editing, setting, error) && check_setting(target, setting, error))
        return true;
    Error cause = *error;
    if ((target->by_layer || tunables) && !invocation_has(editing->invocation, "anyway"))
        return error_set(error, cause.code, "%s; --anyway sets it all the same", cause.message);
    if (!json_get(editing->outcome->data, "notes"))
        outcome_note(editing->outcome, "Check the entry: %s%s", cause.message,
                     text_ends_with(cause.message, "?") ? "" : ".");
    return true;
}

// Elements that aren't ours stay.
static char *value_with(const Cache *cache, const CacheEntry *entry, const Setting *setting)
{
    cJSON *value = entry && entry->extended ? value_of(cache, entry) : value_new("", 0);
    value_set_choice(value, setting->name, setting->index);
    value_drop_records(value);
    return json_finish(value);
}

static bool set_entry(const Editing *editing, Edit *edit, Target *target, const CacheEntry *entry,
                      Setting setting, Error *error)
{
    if (target->kind && cache_format(editing->cache) == FORMAT_FLAT)
        return error_set(
            error, ERROR_INPUT,
            "%s is a flat file, which can't hold a version_2 key; give the layer's hash "
            "or its spec, or run `cache convert --to versioned` first",
            draft_path(editing->draft));
    if (setting.kernel && target->has_layer && !target->by_layer)
        cache_check_read_key(setting.kernel, &target->layer);
    if (!read_setting(editing, target, &setting, error))
        return false;
    char *value = value_with(editing->cache, entry, &setting);
    if (entry)
        edit_replace(edit, entry, value);
    else
        edit_set(edit, target_address(target), value);
    free(value);
    return true;
}

static bool set_key(const Editing *editing, Edit *edit, Setting setting, Error *error)
{
    // A kernel that no catalog has may be a later release's.
    bool for_intel = setting.kernel ? cache_check_is_intel(&editing->cache_check, setting.kernel)
                                    : foreign_is_intel_name(setting.name);
    Target target;
    if (!target_resolve(editing, editing->invocation->arguments.items[0],
                        for_intel ? TO_SET_INTELS : TO_SET_OURS, &target, error))
        return false;
    const CacheEntry *entry = cache_find(editing->cache, target_address(&target));
    rows_add_units(editing->outcome->data, target.units);
    json_add_string(editing->outcome->data, "key", target.key);
    bool ok = set_entry(editing, edit, &target, entry, setting, error);
    if (cache_has_bom(editing->cache) || (entry && entry->section->repeated))
        outcome_note(editing->outcome, "OpenVINO never reads this %s: see `cache lint`.",
                     cache_has_bom(editing->cache) ? "file" : "section");
    target_free(&target);
    return ok;
}

static bool set_rows(const Editing *editing, Edit *edit, Setting setting, Error *error)
{
    CacheEntries entries = {0};
    bool ok = target_entries(editing, &(Strings){0}, TO_PIN, &entries, error);
    for (size_t i = 0; ok && i < entries.count; i++) {
        const CacheEntry *entry = entries.items[i];
        Target target = {0};
        target.has_layer =
            entry->section->kind &&
            identity_parse_key(entry->section->kind, entry->key, &target.layer, error);
        ok = set_entry(editing, edit, &target, entry, setting, error) ||
             error_prefix(error, "row %zu", cache_position(editing->cache, entry) + 1);
    }
    vector_free(&entries);
    return ok;
}

static bool run_set(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    bool by_rows = invocation_has(invocation, "rows");
    size_t first = by_rows ? 0 : 1;
    Setting setting = {invocation_argument(invocation, first), NULL,
                       invocation_argument(invocation, first + 1), DEFAULT_INDEX};
    if (!setting.name || !*setting.name || invocation->arguments.count > first + 2)
        return error_set(error, ERROR_USAGE,
                         "cache set takes KEY or --rows, then KERNEL, then an INDEX or tunables");
    Editing editing;
    if (!editing_begin(&editing, NULL, workspace, invocation, outcome, error))
        return false;
    setting.kernel = cache_check_kernel(&editing.cache_check, setting.name, false);
    Edit *edit = edit_begin(editing.cache);
    bool ok = by_rows ? set_rows(&editing, edit, setting, error)
                      : set_key(&editing, edit, setting, error);
    if (ok)
        return editing_finish(&editing, edit, "set", error);
    cache_release(edit_finish(edit));
    return false;
}

static void pin_entry(const Editing *editing, Edit *edit, const CacheEntry *entry, bool pinned)
{
    if (!entry->kernel)
        return;
    cJSON *value = value_of(editing->cache, entry), *old = cJSON_Duplicate(value, true);
    value_pin(value, invocation_value(editing->invocation, "tuned-on"), pinned);
    bool same = value_equal(old, value);
    char *text = json_finish(value);
    if (!same)
        edit_replace(edit, entry, text);
    free(text);
    cJSON_Delete(old);
}

// rm, pin and unpin.
static bool run_on_entries(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                           Error *error)
{
    bool removes = strcmp(invocation->command->name, "cache rm") == 0;
    bool pins = strcmp(invocation->command->name, "cache pin") == 0;
    Editing editing;
    CacheEntries entries = {0};
    if (!editing_begin(&editing, NULL, workspace, invocation, outcome, error) ||
        !target_entries(&editing, &invocation->arguments, removes ? TO_REMOVE : TO_PIN, &entries,
                        error))
        return false;
    Edit *edit = editing_edit(&editing);
    vector_each (entry, &entries) {
        if (removes)
            edit_remove(edit, *entry);
        else
            pin_entry(&editing, edit, *entry, pins);
    }
    outcome->status = entries.count ? STATUS_OK : STATUS_NO;
    vector_free(&entries);
    return editing_finish(&editing, edit,
                          removes ? "removed"
                          : pins  ? "pinned"
                                  : "unpinned",
                          error);
}

// clang-format off
#define KEY_OPTIONS                                                                               \
    {"units", "N", "The section, for devices with N compute units; default: the device's"},       \
    {"kind", "SECTION", "The section of a version_2 key that tunescope can't read: CONVOLUTION"}, \
    DRY_RUN_OPTION
#define ROWS_OPTION {"rows", "LIST", "The entries at these places in the file, as in 3,7-9"}
// clang-format on

static const Option set_options[] = {
    KEY_OPTIONS,
    ROWS_OPTION,
    {"config", "NAME=VALUE,...", "The tunables, in place of an index"},
    {"anyway", NULL, "Even if the catalog says that the kernel can't run it"},
    SIDE_EFFECTS_OPTION,
    {0},
};

static const Option rm_options[] = {KEY_OPTIONS, ROWS_OPTION, SIDE_EFFECTS_OPTION, {0}};

static const Option pin_options[] = {
    KEY_OPTIONS,
    ROWS_OPTION,
    {"tuned-on", "NAME", "Only the records of devices with this in their name"},
    {0},
};

const Command cache_set_commands[] = {
    {"cache set", "KEY KERNEL [INDEX|NAME=VALUE,...]", 1, 3, COMPLETE_KERNEL, set_options,
     "Give an entry a kernel and a configuration",
     "KEY is a hash, a version_2 key, or a layer's name or spec; --rows takes its place. The "
     "entry's records are dropped. A layer or named tunables must pass the catalog's checks; with "
     "a bare key and index, a mismatch is only noted.",
     run_set},
    {"cache rm", "[KEY...]", 0, ANY_NUMBER, COMPLETE_LAYER, rm_options,
     "Remove entries, with their duplicates",
     "--rows removes just those rows. Exit status 1 when there is nothing to remove.",
     run_on_entries},
    {"cache pin", "[KEY...]", 0, ANY_NUMBER, COMPLETE_LAYER, pin_options,
     "Keep tuning from replacing entries", NULL, run_on_entries},
    {"cache unpin", "[KEY...]", 0, ANY_NUMBER, COMPLETE_LAYER, pin_options,
     "Let tuning replace entries again", NULL, run_on_entries},
    {0},
};
