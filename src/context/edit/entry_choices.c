#include "context/edit/entry_choices.h"

#include "base/number.h"
#include "cache/edit/foreign_entries.h"
#include "cache/format/record.h"
#include "context/device/intel_device.h"
#include "context/edit/entry_key.h"
#include "layer/spec.h"
#include "select/intel_entries.h"

bool entry_find_layer(Context *context, const Cache *cache, const CacheEntry *entry, Layer *layer)
{
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    const KeyName *name = key_names_name(open_caches_key_names(context), cache_address(entry));
    return spec_parse(json_string(value_leading_record(value), "layer"), layer, IGNORE_ERROR) ||
           (name && spec_parse(name->spec, layer, IGNORE_ERROR));
}

const Catalog *entry_catalog(const CacheCheck *cache_check, const CacheEntry *entry,
                             CatalogId otherwise)
{
    CacheCheck check = cache_check_in(cache_check, entry->section);
    const char *name = entry->kernel ? entry->kernel : "";
    const Kernel *kernel = cache_check_kernel(&check, name, entry->extended);
    bool is_intel =
        kernel ? cache_check_is_intel(&check, kernel)
               : !entry->extended && (foreign_is_intel_name(name) || otherwise == CATALOG_CLDNN);
    return is_intel ? check.intel : check.own;
}

static void add_layer(EntryChoices *choices, const Layer *layer)
{
    choices->kinds |= BIT(layer->kind);
    if (layer_is_concrete(layer))
        vector_push(&choices->layers, *layer);
}

static bool add_entry(EntryChoices *choices, const CacheEditor *editor, const CacheEntry *entry,
                      Error *error)
{
    if (text_equal(entry->section->kind, PROBLEM_SECTION))
        return error_set(
            error, ERROR_USAGE,
            "this is a problem's winner, which must pass its checks; open the problem, "
            "and pick on its row");
    const Catalog *catalog =
        entry_catalog(&editor->cache_check, entry, editor->context->catalog_id);
    if (choices->catalog && catalog != choices->catalog)
        return error_set(error, ERROR_USAGE,
                         "these entries are for both %s and %s, which share no kernels",
                         choices->catalog->release, catalog->release);
    choices->catalog = catalog;
    if (!choices->first) {
        choices->first = entry;
        choices->kernel = xstrdup(entry->kernel);
        choices->index = entry->index;
    }
    Layer layer;
    const Kernel *kernel = entry->kernel ? catalog_find(catalog, entry->kernel) : NULL;
    if (entry_find_layer(editor->context, editor->cache, entry, &layer))
        add_layer(choices, &layer);
    else if (kernel)
        choices->kinds |= kernel->kinds;
    return true;
}

static void find_device(EntryChoices *choices, Context *context, const char *section)
{
    int64_t units = clamp_i64(strtoll(section, NULL, 10), 1, INT32_MAX);
    const Device *current = choices->is_intel && !context->requested_device
                                ? context->device
                                : context_device(context, IGNORE_ERROR);
    choices->device = choices->is_intel ? context_intel_device(context, current, units)
                      : current && current->compute_units == units ? current
                                                                   : NULL;
}

static void add_notes(EntryChoices *choices)
{
    const char *unread =
        choices->is_intel && choices->first ? intel_never_reads_entry(choices->first) : NULL;
    if (unread)
        strings_add(&choices->notes, unread);
    if (choices->layers.count < choices->entries)
        strings_printf(&choices->notes,
                       "The layer of %s isn't known, so no kernel was checked against it; `cache "
                       "decode` searches for it.",
                       choices->entries > 1 ? "some entries" : "the entry");
}

bool entry_choices_begin(EntryChoices *choices, const CacheEditor *editor, const char *rows,
                         const char *key, Error *error)
{
    *choices = (EntryChoices){.index = DEFAULT_INDEX, .entries = 1};
    SCOPED CacheEntries entries = {0};
    SCOPED_WITH(entry_key_free) EntryKey found = {0};
    if (rows ? !entry_key_select(editor, rows, &(Strings){0}, TO_PIN, &entries, NULL, error)
             : !entry_key_resolve(editor, key, TO_PIN, &found, error))
        return false;
    const CacheEntry *named = rows ? NULL : cache_find(editor->cache, entry_key_address(&found));
    if (named)
        vector_push(&entries, named);
    vector_each (entry, &entries)
        if (!add_entry(choices, editor, *entry, error))
            return false;
    const CacheCheck *check = &editor->cache_check;
    if (entries.count) {
        choices->entries = entries.count;
    } else {
        bool is_flat = !found.kind && cache_format(editor->cache) == FORMAT_FLAT;
        choices->catalog = editor->context->catalog_id != CATALOG_CLDNN ? check->own
                           : is_flat                                    ? check->intel
                                                                        : check->intel->successor;
    }
    if (found.has_layer && (found.by_layer || !named)) {
        choices->layers.count = 0;
        add_layer(choices, &found.layer);
    }
    choices->is_intel = choices->catalog != check->own;
    find_device(choices, editor->context,
                choices->first ? choices->first->section->units : found.units);
    add_notes(choices);
    return true;
}

void entry_choices_free(EntryChoices *choices)
{
    vector_free(&choices->layers);
    free(choices->kernel);
    strings_free(&choices->notes);
}

static char *refusal(const Kernel *kernel, Layer layer, const Device *device, const Config *config)
{
    char *why_not = NULL;
    cache_check_read_key(kernel, &layer);
    if (!device) {
        cache_check_supports(kernel, &layer, config, NULL, &why_not);
        return why_not;
    }
    if (config)
        return verdict_config_fits(kernel, &layer, device, config, NULL)
                   ? NULL
                   : xstrdup("it doesn't fit");
    SCOPED_WITH(verdict_free) Verdict verdict = verdict_of(kernel, &layer, device);
    return verdict.usable ? NULL : reasons_join(&verdict.reasons);
}

char *entry_choices_refusal(const EntryChoices *choices, const Kernel *kernel, const Config *config)
{
    char *why_not = NULL;
    for (size_t i = 0; i < choices->layers.count && !why_not; i++)
        why_not = refusal(kernel, choices->layers.items[i], choices->device, config);
    return why_not;
}

KernelChoices entry_choices_kernels(const EntryChoices *choices)
{
    KernelChoices usable = {0};
    SCOPED KernelChoices refused = {0};
    vector_each (kernel, &choices->catalog->kernels) {
        // The user's kernels are in Intel's catalogs too, but not in its programs.
        if ((choices->kinds && !((*kernel)->kinds & choices->kinds)) ||
            (choices->is_intel && (*kernel)->source))
            continue;
        KernelChoice choice = {*kernel, entry_choices_refusal(choices, *kernel, NULL)};
        KernelChoices *list = choice.why_not ? &refused : &usable;
        vector_push(list, choice);
    }
    vector_each (choice, &refused)
        vector_push(&usable, *choice);
    return usable;
}

void kernel_choices_free(KernelChoices *kernels)
{
    vector_each (choice, kernels)
        free(choice->why_not);
    vector_free(kernels);
}
