#include "select/cache_check.h"

#include "cache/format/key_variants.h"
#include "cache/format/record.h"
#include "layer/spec.h"
#include "select/intel_entries.h"
#include "select/selector.h"

#include <inttypes.h>
#include <string.h>

CacheCheck cache_check_in(const CacheCheck *cache_check, const CacheSection *section)
{
    return (CacheCheck){cache_check->own, intel_catalog_for(cache_check->intel, section)};
}

const Kernel *cache_check_kernel(const CacheCheck *cache_check, const char *name, bool ours)
{
    const Kernel *kernel = catalog_find(ours ? cache_check->own : cache_check->intel, name);
    return kernel ? kernel : catalog_find(ours ? cache_check->intel : cache_check->own, name);
}

bool cache_check_is_intel(const CacheCheck *cache_check, const Kernel *kernel)
{
    // The user's kernels are in both catalogs.
    return !kernel->source && catalog_find(cache_check->intel, kernel->name) == kernel;
}

// A cache doesn't say what its devices can do, so kernels are checked on ones that can do anything.
static Device ideal_device(DeviceType type)
{
    static char unnamed[] = "";
    enum { AMPLE = 1 << 20 };
    return (Device){
        unnamed,
        unnamed,
        unnamed,
        unnamed,
        unnamed,
        type,
        .compute_units = 24,
        .max_work_group_size = AMPLE,
        .max_work_item_sizes = {AMPLE, AMPLE, AMPLE},
        .local_memory_bytes = INT32_MAX,
        .vector_width = type == DEVICE_CPU ? 16 : 1,
        .capabilities = BIT(CAPABILITY_COUNT) - 1,
    };
}

bool cache_check_supports(const Kernel *kernel, const Layer *layer, const Config *config,
                          Config *default_config, char **why_not)
{
    if (!(kernel->kinds & BIT(layer->kind))) {
        *why_not = xasprintf("it is no %s kernel", kind_names.names[layer->kind]);
        return false;
    }
    const Device devices[] = {ideal_device(DEVICE_GPU), ideal_device(DEVICE_CPU)};
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (verdict_usable(kernel, layer, &devices[i], default_config) &&
            (!config || verdict_config_fits(kernel, layer, &devices[i], config, NULL)))
            return true;
    SCOPED_WITH(verdict_free) Verdict verdict = verdict_of(kernel, layer, devices);
    if (verdict.usable && config)
        verdict_config_fits(kernel, layer, devices, config, &verdict.reasons);
    *why_not = reasons_join(&verdict.reasons);
    return false;
}

void cache_check_read_key(const Kernel *kernel, Layer *layer)
{
    Layer flat;
    SCOPED char *why_not_4d = NULL, *why_not_2d = NULL;
    // Intel's kernels are given the layer as the key spells it.
    if (kernel->source && key_variant_fc_2d(layer, &flat) &&
        !cache_check_supports(kernel, layer, NULL, NULL, &why_not_4d) &&
        cache_check_supports(kernel, &flat, NULL, NULL, &why_not_2d))
        *layer = flat;
}

bool cache_check_knows_indices(const Kernel *kernel)
{
    return kernel->source || kernel->tunables.count;
}

// The configuration in the entry's newest record, which outranks its index; or NULL.
static const cJSON *recorded_config(const cJSON *value)
{
    return record_from_json(value_leading_record(value)).config;
}

// Only its record tells, since no catalog has a problem's kernel.
static char *problem_meaning(const Cache *cache, const CacheEntry *entry)
{
    SCOPED_JSON cJSON *value = value_of(cache, entry);
    Text text = {0};
    json_each (tunable, recorded_config(value)) {
        SCOPED char *json = cJSON_PrintUnformatted(tunable);
        text_separate(&text, ",");
        text_printf(&text, "%s=%s", tunable->string,
                    cJSON_IsString(tunable) ? tunable->valuestring : json);
    }
    return text.data;
}

char *cache_check_meaning(const CacheCheck *cache_check, const Cache *cache,
                          const CacheEntry *entry)
{
    if (section_is_of_problems(entry->section))
        return problem_meaning(cache, entry);
    CacheCheck check = cache_check_in(cache_check, entry->section);
    const Kernel *kernel =
        entry->kernel ? cache_check_kernel(&check, entry->kernel, entry->extended) : NULL;
    if (!kernel || !kernel->tunables.count)
        return kernel && !kernel->source ? xstrdup(kernel->index_meaning) : NULL;
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    bool known = entry->index >= 0 && entry->index < config_count(kernel);
    Config config = config_at(kernel, known ? entry->index : 0);
    if (recorded_config(value))
        known = config_apply_json(kernel, recorded_config(value), &config, IGNORE_ERROR);
    if (!known)
        return entry->index == DEFAULT_INDEX ? xstrdup("the kernel's default") : NULL;
    return config_describe(kernel, &config);
}

// How sure a mismatch is. A versioned file may be for any release since 2020.
typedef struct {
    bool is_error;
    const char *release;
} Strictness;

static void cache_check_index(const Kernel *kernel, const Cache *cache, const CacheEntry *entry,
                              Strictness strictness, Findings *findings)
{
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    Config config = {0};
    Error error;
    if (recorded_config(value)) {
        if (!config_apply_json(kernel, recorded_config(value), &config, &error))
            findings_add(findings, LINT_INDEX_RANGE, false, entry,
                         "its recorded configuration is no longer one of %s: %s", kernel->name,
                         error.message);
    } else if (cache_check_knows_indices(kernel) && entry->index >= config_count(kernel)) {
        findings_add(findings, LINT_INDEX_RANGE, strictness.is_error, entry,
                     "%s has indices 0 to %" PRId64 " in %s, but this is %" PRId64, kernel->name,
                     config_count(kernel) - 1, strictness.release, entry->index);
    }
}

// The layer to check the entry's kernel on: its newest record's, or else its key's.
static bool layer_of(const Kernel *kernel, const Cache *cache, const CacheEntry *entry,
                     KeyNames *key_names, Layer *layer)
{
    const KeyName *name =
        entry->section->kind ? key_names_name(key_names, cache_address(entry)) : NULL;
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    const cJSON *record = value_leading_record(value);
    // A hash leaves out the groups, so even a named one doesn't tell enough.
    bool known =
        (record || name) &&
        spec_parse(record ? json_string(record, "layer") : name->spec, layer, IGNORE_ERROR) &&
        layer_is_concrete(layer);
    if (known && !record)
        cache_check_read_key(kernel, layer);
    return known;
}

void cache_check_entry(const CacheCheck *cache_check, const Cache *cache, const CacheEntry *entry,
                       KeyNames *key_names, Findings *findings)
{
    if (section_is_of_problems(entry->section))
        return;
    if (entry->index < DEFAULT_INDEX)
        findings_add(findings, LINT_INDEX_RANGE, true, entry,
                     "the index is %" PRId64 ", but -1 is the least there is", entry->index);
    CacheCheck check = cache_check_in(cache_check, entry->section);
    const Kernel *kernel = cache_check_kernel(&check, entry->kernel, entry->extended);
    bool is_intel = kernel && cache_check_is_intel(&check, kernel);
    bool was_intel = !kernel && catalog_find(cache_check->intel, entry->kernel);
    const char *unread = is_intel || was_intel ? intel_never_reads_entry(entry) : NULL;
    if (unread) {
        findings_add(findings, LINT_NEVER_READ, false, entry, "%s", unread);
        return;
    }
    if (!kernel) {
        findings_add(findings, LINT_UNKNOWN_KERNEL, false, entry,
                     "neither %s nor tunescope has a kernel '%s'%s", check.intel->release,
                     entry->kernel, was_intel ? "; " CLDNN_RELEASE " had it" : "");
        return;
    }
    Strictness strictness = {!is_intel || strcmp(entry->section->version, "flat") == 0,
                             (is_intel ? check.intel : check.own)->release};
    cache_check_index(kernel, cache, entry, strictness, findings);
    Layer layer;
    SCOPED char *why_not = NULL;
    if (layer_of(kernel, cache, entry, key_names, &layer) &&
        !cache_check_supports(kernel, &layer, NULL, NULL, &why_not))
        findings_add(findings, LINT_UNSUPPORTED_LAYER, false, entry,
                     "in %s, %s can't take this layer: %s", strictness.release, kernel->name,
                     why_not);
}

Findings cache_check_lint(const CacheCheck *cache_check, const Cache *cache, KeyNames *key_names)
{
    Findings findings = {0};
    lint_cache(cache, key_names, &findings);
    cache_each (entry, cache)
        if (entry->kernel)
            cache_check_entry(cache_check, cache, entry, key_names, &findings);
    findings_sort(&findings);
    return findings;
}

void cache_check_keep_findings(const CacheCheck *cache_check, const Cache *cache,
                               KeyNames *key_names, LintCode code, CacheEntries *entries)
{
    SCOPED_WITH(findings_free) Findings findings = cache_check_lint(cache_check, cache, key_names);
    SCOPED bool *found = xcalloc(cache_count(cache) + 1, sizeof *found);
    vector_each (finding, &findings)
        if (finding->entry && finding->code == code)
            found[cache_position(cache, finding->entry)] = true;
    size_t kept = 0;
    vector_each (entry, entries)
        if (found[cache_position(cache, *entry)])
            entries->items[kept++] = *entry;
    entries->count = kept;
}
