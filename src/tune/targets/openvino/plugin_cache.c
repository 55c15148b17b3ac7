// The cache.json that takes the plugin's winners.
#include "base/file.h"
#include "base/installed.h"
#include "cache/edit/edit.h"
#include "tune/targets/openvino/plugin_internal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *store_path(const PluginTuning *tuning)
{
    return tuning->request.groups.items[0].store_path;
}

CacheAddress plugin_address(const PluginTuning *tuning, const OvLayer *layer, char units[24])
{
    snprintf(units, 24, "%" PRId64, tuning->model.device->compute_units);
    return (CacheAddress){units, layer->kind, layer->key};
}

PluginWinner plugin_winner_of(const TargetItem *item, const TuneConfig *config)
{
    cJSON *value = cJSON_CreateArray();
    cJSON_AddItemToArray(value, cJSON_CreateString(config->kernel->name));
    cJSON_AddItemToArray(value, cJSON_CreateNumber((double)tune_config_index(config)));
    return (PluginWinner){((const PluginItem *)item->state)->layer, json_finish(value)};
}

Cache *plugin_cache_with(const PluginTuning *tuning, const Cache *cache,
                         const PluginWinner *winners, size_t count)
{
    Edit *edit = edit_begin(cache);
    char units[24];
    for (size_t i = 0; i < count; i++)
        edit_set(edit, plugin_address(tuning, winners[i].layer, units), winners[i].value);
    return edit_finish(edit);
}

// A missing file starts as the tuning's cache.
static bool write_entries(const PluginTuning *tuning, const PluginWinner *entries, size_t count,
                          Error *error)
{
    const char *path = store_path(tuning);
    int lock = cache_lock(path, error);
    if (lock < 0)
        return false;
    bool exists = file_exists(path);
    SCOPED_CACHE Cache *before =
        exists ? cache_read_again(path, tuning->cache, error) : cache_retain(tuning->cache);
    SCOPED_CACHE Cache *after = before ? plugin_cache_with(tuning, before, entries, count) : NULL;
    bool ok =
        after && ((exists && cache_same_text(before, after)) || cache_write(after, path, error));
    file_unlock(lock, path);
    return ok;
}

bool plugin_cache_open(PluginTuning *tuning, bool only_reads, Error *error)
{
    const char *path = store_path(tuning);
    const OvInstallation *installation = tuning->model.installation;
    if (!only_reads &&
        (!file_check_not_installed(path, error) ||
         !file_check_not_installed(tuning->request.groups.items->journal_path, error)))
        return false;
    if (!tuning->cache)
        tuning->cache = cache_read(file_exists(path) ? path : installation->cache, true, error);
    if (!tuning->cache)
        return false;
    if (cache_has_bom(tuning->cache) || cache_format(tuning->cache) != FORMAT_VERSIONED)
        return error_set(error, ERROR_INPUT, "can't tune into %s: %s", path,
                         cache_has_bom(tuning->cache)
                             ? "the plugin ignores a file that starts with a byte-order mark"
                             : "it has flat sections, which the plugin doesn't read beside keys; "
                               "`cache convert` makes it versioned");
    return only_reads || write_entries(tuning, NULL, 0, error);
}

static PluginWinner entry_at_start(const PluginTuning *tuning, const OvLayer *layer)
{
    char units[24];
    return (PluginWinner){layer,
                          cache_value_at(tuning->cache, plugin_address(tuning, layer, units))};
}

// Returns whether the run had changed its entry.
static bool forget_winner(PluginTuning *tuning, const OvLayer *layer)
{
    vector_each (winner, &tuning->winners) {
        if (winner->layer == layer) {
            free(winner->value);
            *winner = tuning->winners.items[--tuning->winners.count];
            return true;
        }
    }
    return false;
}

bool plugin_store_best(void *owner, const DeviceGroup *group, BestToStore *bests, size_t count,
                       Task *task, Error *error)
{
    (void)group, (void)task;
    PluginTuning *tuning = owner;
    SCOPED VECTOR(PluginWinner) entries = {0};
    for (BestToStore *best = bests; best < bests + count; best++) {
        const OvLayer *layer = ((const PluginItem *)best->item->state)->layer;
        bool was_changed = forget_winner(tuning, layer);
        bool is_baseline = tune_config_equal(&best->config, &best->item->baseline);
        if (!is_baseline && best->confirmed) {
            vector_push(&tuning->winners, plugin_winner_of(best->item, &best->config));
            vector_push(&entries, plugin_winner_of(best->item, &best->config));
            continue;
        }
        if (!is_baseline)
            best->refusal = xstrdup("it has not beaten the plugin's choice in a comparison");
        if (was_changed)
            vector_push(&entries, entry_at_start(tuning, layer));
    }
    bool ok = !entries.count || write_entries(tuning, entries.items, entries.count, error);
    vector_each (entry, &entries)
        free(entry->value);
    return ok;
}

bool plugin_take_back(PluginTuning *tuning, Error *error)
{
    vector_each (winner, &tuning->winners) {
        free(winner->value);
        *winner = entry_at_start(tuning, winner->layer);
    }
    return write_entries(tuning, tuning->winners.items, tuning->winners.count, error);
}
